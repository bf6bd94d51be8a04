// Counts what a statement delivers while the gate wants to know, and ends a result at its cap.
#include <algorithm>
#include <cstring>

#include "gate/stop_message.h"
#include "odbc/c_types.h"
#include "odbc/connection.h"
#include "odbc/statement.h"

namespace costfence::odbc {
namespace {

using gate::Ending;

// What one value put into the application's buffer. A UTF-16 unit counts as one byte, so that a
// result weighs the same through either width.
std::size_t delivered_bytes(SQLSMALLINT c_type, const char* data, SQLLEN capacity,
                            std::optional<SQLLEN> length) {
  constexpr std::size_t unknown_type = 8;
  if (length == SQL_NULL_DATA || data == nullptr) return 0;
  if (const std::size_t size = fixed_size(c_type)) return size;
  const bool text = c_type == SQL_C_CHAR || c_type == SQL_C_WCHAR;
  const std::size_t unit = c_type == SQL_C_WCHAR ? sizeof(SQLWCHAR) : 1;
  const std::size_t room = static_cast<std::size_t>(std::max<SQLLEN>(capacity, 0)) / unit;
  if (!length && c_type == SQL_C_CHAR) return strnlen(data, room);
  if (!text && c_type != SQL_C_BINARY && length.value_or(-1) < 0) return unknown_type;
  // Text leaves room for its terminator. A fixed type that we cannot name needs no capacity.
  const std::size_t most = text ? room - std::min<std::size_t>(room, 1)
                           : c_type == SQL_C_BINARY || room > 0 ? room
                                                                : unknown_type;
  return length.value_or(-1) < 0 ? most : std::min(static_cast<std::size_t>(*length) / unit, most);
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
  const SQLULEN* counter = nullptr;
  (api->wide() ? api->SQLGetStmtAttrW : api->SQLGetStmtAttr)(target, SQL_ATTR_ROWS_FETCHED_PTR,
                                                             &counter, 0, nullptr);
  if (counter != nullptr) return counter;
  (api->wide() ? api->SQLSetStmtAttrW : api->SQLSetStmtAttr)(target, SQL_ATTR_ROWS_FETCHED_PTR,
                                                             &rows_in_block_, 0);
  return &rows_in_block_;
}

SQLRETURN Statement::metered_fetch(Forward forward, const SQLULEN* counter) {
  if (counter == nullptr && rows_->bindings.array_size > 1)
    counter = polling_ ? counter_ : counter_ = block_counter();
  const SQLRETURN result = plain_fetch(std::cref(forward));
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
    SQLRETURN result = SQL_SUCCESS;
    while (SQL_SUCCEEDED(result) || result == SQL_STILL_EXECUTING) result = more_results();
    if (stop_) return result;
    if (result == SQL_ERROR) {
      // The later statement's own error matters more, and is an error all the same.
      keep_fleeting_diagnostics(type);
      const auto kept = diagnostics.get();
      error = kept ? kept->records.front() : target::last_error(*api, type, target).first();
    }
  }
  api->SQLFreeStmt(target, SQL_CLOSE);
  cursor_closed();
  stop_ = std::move(error);
  return diagnostics.set(SQL_ERROR, {*stop_});
}

}  // namespace costfence::odbc
