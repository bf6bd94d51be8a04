#include "odbc/descriptor.h"

#include "odbc/connection.h"

namespace costfence::odbc {

Descriptor::Descriptor(Connection& owner) : Handle(type), connection(owner) { api = owner.api; }

Record& Descriptor::record(SQLLEN number) {
  const auto count = static_cast<std::size_t>(number);
  if (bindings.records.size() < count) bindings.records.resize(count);
  return bindings.records[count - 1];
}

void Descriptor::set_record(SQLLEN number, const Record& fields) {
  if (number > 0) record(number) = fields;
}

void Descriptor::set_field(SQLSMALLINT number, SQLSMALLINT field, SQLPOINTER value) {
  const SQLULEN integer = target::as_integer(value);
  const auto small = static_cast<SQLSMALLINT>(integer);
  switch (field) {
    case SQL_DESC_ARRAY_SIZE:
      bindings.array_size = integer;
      return;
    case SQL_DESC_BIND_TYPE:
      bindings.row_size = static_cast<SQLUINTEGER>(integer);
      return;
    case SQL_DESC_BIND_OFFSET_PTR:
      bindings.offset = static_cast<SQLLEN*>(value);
      return;
    case SQL_DESC_ARRAY_STATUS_PTR:
      bindings.operations = static_cast<SQLUSMALLINT*>(value);
      return;
    case SQL_DESC_COUNT:
      bindings.records.resize(static_cast<SQLUSMALLINT>(integer));
      return;
    case SQL_DESC_ROWS_PROCESSED_PTR:
      return;
    default:
      if (number <= 0) return;
  }

  Record& changed = record(number);
  switch (field) {
    case SQL_DESC_DATA_PTR:
      changed.data = value;
      break;
    case SQL_DESC_OCTET_LENGTH_PTR:
      changed.length = static_cast<SQLLEN*>(value);
      break;
    case SQL_DESC_INDICATOR_PTR:
      changed.indicator = static_cast<SQLLEN*>(value);
      break;
    case SQL_DESC_TYPE:
    case SQL_DESC_CONCISE_TYPE:
      changed.type = small;
      changed.data = nullptr;  // a buffer for the former type may be too small for this one
      break;
    case SQL_DESC_DATETIME_INTERVAL_CODE:
      changed.type = concise_type(changed.type, small);
      break;
    case SQL_DESC_OCTET_LENGTH:
      changed.capacity = static_cast<SQLLEN>(integer);
      break;
    case SQL_DESC_LENGTH:
    case SQL_DESC_PRECISION:
      changed.size = integer;
      break;
    case SQL_DESC_SCALE:
      changed.scale = small;
      break;
    case SQL_DESC_PARAMETER_TYPE:
      changed.direction = small;
      break;
    case SQL_DESC_NAME:
    case SQL_DESC_UNNAMED:
      changed.named = field == SQL_DESC_NAME;
      break;
    default:
      break;
  }
}

SQLSMALLINT concise_type(SQLSMALLINT type, SQLSMALLINT subcode) {
  if (type != SQL_DATETIME) return type;
  return static_cast<SQLSMALLINT>(SQL_TYPE_DATE + subcode - SQL_CODE_DATE);
}

}  // namespace costfence::odbc
