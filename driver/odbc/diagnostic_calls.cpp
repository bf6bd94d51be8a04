// Reading diagnostics leaves them in place: the manager and the application both read them.
#include <cstring>

#include "odbc/calls.h"

namespace costfence::odbc {
namespace {

// `capacity` and `length` count units of `unit` bytes.
template <class Char>
SQLRETURN put_text(std::string_view text, Char* buffer, SQLSMALLINT capacity, SQLSMALLINT* length,
                   std::size_t unit) {
  const std::size_t units_per_character = sizeof(Char) / unit;
  const SQLLEN room = capacity / static_cast<SQLLEN>(units_per_character);
  const std::size_t characters = copy_out(text, buffer, room);
  if (length != nullptr) *length = static_cast<SQLSMALLINT>(characters * units_per_character);
  const bool cut = buffer != nullptr && static_cast<SQLLEN>(characters) >= room;
  return cut ? SQL_SUCCESS_WITH_INFO : SQL_SUCCESS;
}

template <class Number>
SQLRETURN put_number(SQLPOINTER buffer, Number number) {
  if (buffer != nullptr) std::memcpy(buffer, &number, sizeof number);
  return SQL_SUCCESS;
}

std::optional<std::string_view> text_field(const sql::Diagnostic& record, SQLSMALLINT field) {
  switch (field) {
    case SQL_DIAG_SQLSTATE:
      return record.state;
    case SQL_DIAG_MESSAGE_TEXT:
      return record.message;
    case SQL_DIAG_CLASS_ORIGIN:
    case SQL_DIAG_SUBCLASS_ORIGIN:
      return record.state.starts_with("IM") ? "ODBC 3.0" : "ISO 9075";
    case SQL_DIAG_CONNECTION_NAME:
    case SQL_DIAG_SERVER_NAME:
      return "";
    default:
      return std::nullopt;
  }
}

SQLRETURN own_field(const Diagnostics::Report& report, bool wide, SQLSMALLINT number,
                    SQLSMALLINT field, SQLPOINTER value, SQLSMALLINT capacity,
                    SQLSMALLINT* length) {
  const auto put = [&](std::string_view text) {
    return wide ? put_text(text, static_cast<SQLWCHAR*>(value), capacity, length, 1)
                : put_text(text, static_cast<SQLCHAR*>(value), capacity, length, 1);
  };
  switch (field) {
    case SQL_DIAG_NUMBER:
      return put_number(value, static_cast<SQLINTEGER>(report.records.size()));
    case SQL_DIAG_RETURNCODE:
      return put_number(value, report.result);
    case SQL_DIAG_ROW_COUNT:
    case SQL_DIAG_CURSOR_ROW_COUNT:
      return put_number(value, SQLLEN{0});
    case SQL_DIAG_DYNAMIC_FUNCTION:
      return put("");
    case SQL_DIAG_DYNAMIC_FUNCTION_CODE:
      return put_number(value, SQLINTEGER{SQL_DIAG_UNKNOWN_STATEMENT});
    default:
      break;
  }
  if (number < 1) return SQL_ERROR;
  if (static_cast<std::size_t>(number) > report.records.size()) return SQL_NO_DATA;
  const sql::Diagnostic& record = report.records[number - 1];
  if (field == SQL_DIAG_NATIVE) return put_number(value, SQLINTEGER{record.native});
  if (field == SQL_DIAG_ROW_NUMBER) return put_number(value, SQLLEN{SQL_NO_ROW_NUMBER});
  if (field == SQL_DIAG_COLUMN_NUMBER) return put_number(value, SQLINTEGER{SQL_NO_COLUMN_NUMBER});
  const auto text = text_field(record, field);
  if (!text) return SQL_ERROR;
  return put(*text);
}

// Calls `own` with our records if there are any, and otherwise the target.
template <class Own, class Function, class... Arguments>
SQLRETURN read_diagnostics(Own own, Entry<Function> entry, SQLSMALLINT type, SQLHANDLE raw,
                           Arguments... arguments) noexcept {
  Handle* const handle = Handle::from(raw, type);
  if (handle == nullptr) return SQL_INVALID_HANDLE;
  try {
    handle->keep_fleeting_diagnostics(type);
    if (const auto report = handle->diagnostics.get()) return own(*report);
    if (handle->target == nullptr) return own(Diagnostics::Report{SQL_SUCCESS});
    return handle->function(entry)(type, handle->target, arguments...);
  } catch (...) {
    return SQL_ERROR;
  }
}

}  // namespace

template <class Function, class Char>
SQLRETURN get_diagnostic_record(Entry<Function> entry, SQLSMALLINT type, SQLHANDLE raw,
                                SQLSMALLINT number, Char* state, SQLINTEGER* native, Char* message,
                                SQLSMALLINT capacity, SQLSMALLINT* length) noexcept {
  const auto own = [&](const Diagnostics::Report& report) -> SQLRETURN {
    if (number < 1 || capacity < 0) return SQL_ERROR;
    if (static_cast<std::size_t>(number) > report.records.size()) return SQL_NO_DATA;
    const sql::Diagnostic& record = report.records[number - 1];
    copy_out(record.state, state, SQL_SQLSTATE_SIZE + 1);
    put_number(native, SQLINTEGER{record.native});
    return put_text(record.message, message, capacity, length, sizeof(Char));
  };
  return read_diagnostics(own, entry, type, raw, number, state, native, message, capacity, length);
}

#define COSTFENCE_INSTANTIATE(name, Char)                                                       \
  template SQLRETURN get_diagnostic_record(COSTFENCE_ENTRY(name), SQLSMALLINT, SQLHANDLE,       \
                                           SQLSMALLINT, Char*, SQLINTEGER*, Char*, SQLSMALLINT, \
                                           SQLSMALLINT*) noexcept;
COSTFENCE_INSTANTIATE(SQLGetDiagRec, SQLCHAR)
COSTFENCE_INSTANTIATE(SQLGetDiagRecW, SQLWCHAR)

SQLRETURN get_diagnostic_field(COSTFENCE_ENTRY(SQLGetDiagField) entry, SQLSMALLINT type,
                               SQLHANDLE raw, SQLSMALLINT number, SQLSMALLINT field,
                               SQLPOINTER value, SQLSMALLINT capacity,
                               SQLSMALLINT* length) noexcept {
  const auto own = [&](const Diagnostics::Report& report) {
    return own_field(report, entry.wide, number, field, value, capacity, length);
  };
  return read_diagnostics(own, entry, type, raw, number, field, value, capacity, length);
}

}  // namespace costfence::odbc
