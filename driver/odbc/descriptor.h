// Wraps one of the target's descriptors, and mirrors the fields that say where values lie.
#pragma once

#include <cstring>
#include <optional>
#include <vector>

#include "odbc/handle.h"

namespace costfence::odbc {

class Connection;

struct Record {
  SQLSMALLINT type = SQL_C_DEFAULT;  // concise; a C type or an SQL type, as the descriptor goes
  SQLPOINTER data = nullptr;
  SQLLEN capacity = 0;
  SQLLEN* length = nullptr;
  SQLLEN* indicator = nullptr;
  SQLULEN size = 0;  // length or precision
  std::optional<SQLSMALLINT> scale;
  SQLSMALLINT direction = SQL_PARAM_INPUT;
  bool named = false;
};

struct Bindings {
  std::vector<Record> records;  // from record 1
  SQLULEN array_size = 1;
  SQLULEN row_size = SQL_BIND_BY_COLUMN;
  SQLLEN* offset = nullptr;
  SQLUSMALLINT* operations = nullptr;
};

// One row of an array of bound buffers.
class BoundRow {
 public:
  BoundRow(const Bindings& bindings, std::size_t row, bool use_offset = true)
      : row_(row),
        row_size_(bindings.row_size),
        offset_(use_offset && bindings.offset != nullptr ? *bindings.offset : 0) {}

  // Where this row's element lies, given the size of one in a column.
  const char* locate(const void* pointer, std::size_t element_size) const {
    const std::size_t stride = row_size_ == SQL_BIND_BY_COLUMN ? element_size : row_size_;
    // As integers: with an offset, the pointer by itself need not point anywhere.
    return reinterpret_cast<const char*>(reinterpret_cast<std::uintptr_t>(pointer) + offset_ +
                                         row_ * stride);
  }

  std::optional<SQLLEN> length(const SQLLEN* pointer) const {
    if (pointer == nullptr) return std::nullopt;
    SQLLEN value = 0;
    std::memcpy(&value, locate(pointer, sizeof value), sizeof value);
    return value;
  }

 private:
  std::size_t row_;
  std::size_t row_size_;
  SQLLEN offset_;
};

class Descriptor : public Handle {
 public:
  static constexpr SQLSMALLINT type = SQL_HANDLE_DESC;
  explicit Descriptor(Connection& owner);

  // Each follows a call that the target has accepted.
  void set_record(SQLLEN number, const Record& record);
  void set_field(SQLSMALLINT number, SQLSMALLINT field, SQLPOINTER value);

  Connection& connection;
  Bindings bindings;

 private:
  Record& record(SQLLEN number);
};

// SQL_DATETIME and its subcode as one type.
SQLSMALLINT concise_type(SQLSMALLINT type, SQLSMALLINT subcode);

}  // namespace costfence::odbc
