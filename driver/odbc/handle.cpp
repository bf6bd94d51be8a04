#include "odbc/handle.h"

#include <algorithm>
#include <new>

#include "gate/refusal.h"
#include "support/log.h"

namespace costfence::odbc {

SQLRETURN Diagnostics::set(SQLRETURN result, std::vector<sql::Diagnostic> records) {
  replace(std::make_shared<Report>(Report{result, std::move(records)}));
  return result;
}

SQLRETURN Diagnostics::set_from_exception() noexcept {
  try {
    try {
      throw;
    } catch (const sql::Error& error) {
      return set(SQL_ERROR, error.records());
    } catch (const std::bad_alloc&) {
      return set(SQL_ERROR, {gate::own_error("HY001", "Out of memory.")});
    } catch (const std::exception& error) {
      log::error(error.what());
      return set(SQL_ERROR, {gate::own_error("HY000", error.what())});
    }
  } catch (...) {
    return SQL_ERROR;  // with no memory left even for the message
  }
}

std::shared_ptr<const Diagnostics::Report> Diagnostics::get() const {
  if (!any_.load(std::memory_order_relaxed)) return nullptr;
  const std::lock_guard lock(mutex_);
  return report_;
}

void Diagnostics::replace(std::shared_ptr<const Report> report) {
  const std::lock_guard lock(mutex_);
  any_.store(report != nullptr, std::memory_order_relaxed);
  report_ = std::move(report);
}

void Handle::keep_fleeting_diagnostics(SQLSMALLINT type) {
  if (target == nullptr || api->SQLError == nullptr || diagnostics.get()) return;
  auto records = target::diagnostics(*api, type, target);
  if (records.empty()) return;
  const bool warning = records.front().state.starts_with("01");
  diagnostics.set(warning ? SQL_SUCCESS_WITH_INFO : SQL_ERROR, std::move(records));
}

void Handle::fail_unsupported() const {
  if (api == nullptr) fail("08003", "The connection is not open.");
  fail("IM001", "The target driver does not support this function.");
}

void fail(std::string_view state, std::string_view text) {
  throw sql::Error(gate::own_error(state, text));
}

template <class Char>
std::size_t copy_out(std::string_view text, Char* buffer, SQLLEN capacity) {
  const auto encoded = target::encode<Char>(text);
  if (buffer != nullptr && capacity > 0) {
    const std::size_t count = std::min(encoded.size(), static_cast<std::size_t>(capacity));
    std::copy_n(encoded.begin(), count, buffer);
    buffer[count - 1] = 0;
  }
  return encoded.size() - 1;
}
template std::size_t copy_out(std::string_view, SQLCHAR*, SQLLEN);
template std::size_t copy_out(std::string_view, SQLWCHAR*, SQLLEN);

}  // namespace costfence::odbc
