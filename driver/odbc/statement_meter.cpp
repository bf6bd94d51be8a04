// Counts what a statement delivers while the gate wants to know, and ends a result at its cap.
#include <algorithm>
#include <cstring>

#include "gate/refusal.h"
#include "gate/stop_message.h"
#include "odbc/c_types.h"
#include "odbc/connection.h"
#include "odbc/statement.h"

namespace costfence::odbc {
namespace {

using gate::Ending;

// Wide text weighs what it would in UTF-8, so that a result is the same through either width.
std::size_t utf8_bytes(const char* data, std::size_t units, bool until_terminator) {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < units; ++i) {
    SQLWCHAR unit = 0;
    std::memcpy(&unit, data + i * sizeof unit, sizeof unit);  // row-wise buffers may be unaligned
    if (unit == 0 && until_terminator) break;
    const bool surrogate = unit >= 0xD800 && unit <= 0xDFFF;
    bytes += unit < 0x80 ? 1 : unit < 0x800 || surrogate ? 2 : 3;
  }
  return bytes;
}

// What one value put into the application's buffer.
std::size_t delivered_bytes(SQLSMALLINT c_type, const char* data, SQLLEN capacity,
                            std::optional<SQLLEN> length) {
  if (length == SQL_NULL_DATA || data == nullptr) return 0;
  const auto room = static_cast<std::size_t>(std::max<SQLLEN>(capacity, 0));
  // Without a length, or with SQL_NO_TOTAL, the buffer may be full.
  const std::size_t stated = length.value_or(-1) < 0 ? room : static_cast<std::size_t>(*length);
  const auto characters = [&](std::size_t unit) {
    return room < unit ? 0 : std::min(stated / unit, room / unit - 1);  // but for the terminator
  };
  if (c_type == SQL_C_WCHAR) return utf8_bytes(data, characters(sizeof(SQLWCHAR)), !length);
  if (c_type == SQL_C_CHAR) return length ? characters(1) : strnlen(data, characters(1));
  if (const std::size_t size = fixed_size(c_type)) return size;
  if (c_type == SQL_C_BINARY || (length && room > 0)) return std::min(stated, room);
  constexpr std::size_t unknown_type = 8;  // of fixed size, since it needs no capacity or length
  return unknown_type;
}

std::size_t bound_bytes(const Bindings& bindings, std::size_t rows) {
  std::size_t bytes = 0;
  for (std::size_t number = 0; number < rows; ++number) {
    const BoundRow row(bindings, number);
    for (const Record& column : bindings.records) {
      if (column.data == nullptr) continue;
      const auto indicator = row.length(column.indicator);
      bytes += gate::bytes_for_each_value +
               delivered_bytes(column.type,
                               row.locate(column.data, static_cast<std::size_t>(column.capacity)),
                               column.capacity,
                               indicator == SQL_NULL_DATA ? indicator : row.length(column.length));
    }
  }
  return bytes;
}

}  // namespace

void Statement::meter_failure() {
  run_.meter.end(run_.cancelled ? Ending::cancelled : Ending::error);
}

// After executing, and after each SQLMoreResults.
void Statement::meter_result(SQLRETURN result) {
  run_.meter.next_result();
  if (result == SQL_NO_DATA) {
    run_.meter.count_changed(0);
    return run_.meter.end(Ending::ok);
  }
  if (!SQL_SUCCEEDED(result)) return meter_failure();
  // Asking would clear a warning. Such a statement ends when its cursor is closed.
  if (result != SQL_SUCCESS || has_open_cursor()) return;
  SQLLEN changed = -1;
  if (SQL_SUCCEEDED(api->SQLRowCount(target, &changed)) && changed >= 0)
    run_.meter.count_changed(static_cast<std::uint64_t>(changed));
  if (run_.has_one_result()) run_.meter.end(Ending::ok);
}

// Where the driver will say how many rows a block holds.
const SQLULEN* Statement::block_counter() {
  if (polling_) return counter_;
  counter_ = nullptr;
  api->get_statement_attribute(target, SQL_ATTR_ROWS_FETCHED_PTR, &counter_);
  if (counter_ != nullptr) return counter_;
  api->set_statement_attribute(target, SQL_ATTR_ROWS_FETCHED_PTR, &rows_in_block_);
  return counter_ = &rows_in_block_;
}

SQLRETURN Statement::meter_rows(SQLRETURN result, const SQLULEN* counter) {
  if (SQL_SUCCEEDED(result)) {
    // A block that crosses the cap is withheld whole: a short one would look like the last.
    const std::size_t rows = counter != nullptr ? *counter : 1;
    if (!run_.meter.deliver(rows,
                            run_.meter.counts_tokens() ? bound_bytes(rows_->bindings, rows) : 0))
      return cap();
  } else if (result == SQL_NO_DATA) {
    run_.meter.deliver(0, 0);
    if (run_.has_one_result() && !scrolls_) run_.meter.end(Ending::ok);
  } else if (result == SQL_ERROR) {
    meter_failure();
  }
  return result;
}

SQLRETURN Statement::extended_fetch(SQLUSMALLINT direction, SQLLEN offset, SQLULEN* count,
                                    SQLUSMALLINT* statuses) {
  const auto next = function(Entry{&Api::SQLExtendedFetch, false});
  if (count == nullptr) count = &rows_in_block_;
  return fetch([&] { return next(target, direction, offset, count, statuses); }, count);
}

SQLRETURN Statement::meter_value(SQLRETURN result, SQLSMALLINT c_type, SQLPOINTER data,
                                 SQLLEN capacity, const SQLLEN* length) {
  if (!SQL_SUCCEEDED(result)) return result;
  const std::size_t bytes =
      delivered_bytes(c_type, static_cast<const char*>(data), capacity,
                      length != nullptr ? std::optional(*length) : std::nullopt);
  // A value that comes in pieces ends with plain success.
  return run_.meter.deliver(0, bytes + (result == SQL_SUCCESS ? gate::bytes_for_each_value : 0))
             ? result
             : cap();
}

SQLRETURN Statement::cap() {
  sql::Diagnostic error = gate::cap_message(run_);
  run_.meter.capped();
  // Closing early cancels the rest, which could undo a write or drop later statements.
  if (!run_.may_be_cut_short) {
    // A batch goes on after most errors, but a broken connection reports one for ever.
    constexpr int most_errors = 100;
    int errors = 0;
    for (SQLRETURN result = SQL_SUCCESS; result != SQL_NO_DATA && errors < most_errors;) {
      result = more_results();
      if (stop_) return result;
      if (result >= SQL_SUCCESS || ++errors > 1) continue;
      // The statement's own error matters more, and is an error all the same.
      keep_fleeting_diagnostics(type);
      const auto kept = diagnostics.get();
      error = kept ? kept->records.front() : target::last_error(*api, type, target).first();
    }
    // Microsoft's driver reports a cancelled SQLMoreResults as a clean end.
    if (run_.cancelled && errors == 0) error = gate::own_error("HY008", "Operation canceled.");
  }
  api->SQLFreeStmt(target, SQL_CLOSE);
  cursor_closed();
  stop_ = std::move(error);
  return diagnostics.set(SQL_ERROR, {*stop_});
}

}  // namespace costfence::odbc
