// What all of our handles share, and the one boundary that every call crosses.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>
#include <vector>

#include "sql/diagnostic.h"
#include "target/api.h"

namespace costfence::odbc {

using target::Api;

// One of the target's functions, as the export that the application called names it.
template <class Function>
struct Entry {
  Function Api::*slot;
  bool wide;
};
template <class Function>
Entry(Function Api::*, bool) -> Entry<Function>;

// Records of our own. While there are any, they stand in for the target's.
class Diagnostics {
 public:
  struct Report {
    SQLRETURN result;
    std::vector<sql::Diagnostic> records;
  };

  void clear() {
    if (any_.load(std::memory_order_relaxed)) [[unlikely]] {
      replace(nullptr);
    }
  }
  SQLRETURN set(SQLRETURN result, std::vector<sql::Diagnostic> records);
  // Turns the exception being handled into records.
  SQLRETURN set_from_exception() noexcept;
  std::shared_ptr<const Report> get() const;

 private:
  void replace(std::shared_ptr<const Report> report);

  std::atomic<bool> any_ = false;
  mutable std::mutex mutex_;  // threads may share a connection
  std::shared_ptr<const Report> report_;
};

class Handle {
 public:
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  // Null unless `raw` is a live handle of this type.
  static Handle* from(SQLHANDLE raw, SQLSMALLINT type) {
    auto* const handle = static_cast<Handle*>(raw);
    return handle != nullptr && handle->tag_ == tag_for(type) ? handle : nullptr;
  }
  SQLHANDLE raw() { return this; }

  template <class Function>
  Function function(Entry<Function> entry) const {
    if (api == nullptr || api->*entry.slot == nullptr) [[unlikely]] {
      fail_unsupported();
    }
    return api->*entry.slot;
  }
  template <class Function, class... Arguments>
  SQLRETURN call(Entry<Function> entry, Arguments... arguments) const {
    return function(entry)(target, arguments...);
  }

  // For a target that forgets a record once it has been read.
  void keep_fleeting_diagnostics(SQLSMALLINT type);

  const Api* api = nullptr;  // both null until the target is known
  SQLHANDLE target = nullptr;
  Diagnostics diagnostics;

 protected:
  explicit Handle(SQLSMALLINT type) : tag_(tag_for(type)) {}
  ~Handle() { tag_ = 0; }

 private:
  static constexpr std::uint32_t tag_for(SQLSMALLINT type) { return 0xC057FE00U + type; }
  [[noreturn]] void fail_unsupported() const;

  volatile std::uint32_t tag_;  // so that clearing it is not optimized away
};

template <class Kind>
Kind* handle_of(SQLHANDLE raw) {
  return static_cast<Kind*>(Handle::from(raw, Kind::type));
}

// Checks the handle, clears its diagnostics, and lets no exception out.
template <class Kind, class Body>
SQLRETURN guarded(SQLHANDLE raw, Body body) noexcept {
  Kind* const handle = handle_of<Kind>(raw);
  if (handle == nullptr) return SQL_INVALID_HANDLE;
  try {
    handle->diagnostics.clear();
    return body(*handle);
  } catch (...) {
    return handle->diagnostics.set_from_exception();
  }
}

[[noreturn]] void fail(std::string_view state, std::string_view text);

// Copies text to the application's buffer, whose capacity is in characters. Returns the whole
// length in characters.
template <class Char>
std::size_t copy_out(std::string_view text, Char* buffer, SQLLEN capacity);

class Environment : public Handle {
 public:
  static constexpr SQLSMALLINT type = SQL_HANDLE_ENV;
  Environment() : Handle(type) {}

  std::atomic<SQLUINTEGER> odbc_version = SQL_OV_ODBC3;
};

}  // namespace costfence::odbc
