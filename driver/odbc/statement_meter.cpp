// Counts what a statement delivers, while the gate wants to know.
#include "odbc/connection.h"
#include "odbc/statement.h"

namespace costfence::odbc {

using gate::Ending;

void Statement::meter_failure() {
  run_.meter.end(run_.cancelled ? Ending::cancelled : Ending::error);
}

// After executing, and after each SQLMoreResults.
void Statement::meter_result(SQLRETURN result) {
  if (result == SQL_NO_DATA) {
    run_.meter.count_rows(0);
    return run_.meter.end(Ending::ok);
  }
  if (!SQL_SUCCEEDED(result)) return meter_failure();
  // Asking would clear a warning. Such a statement ends when its cursor is closed.
  if (result != SQL_SUCCESS || has_open_cursor()) return;
  SQLLEN changed = -1;
  if (SQL_SUCCEEDED(api->SQLRowCount(target, &changed)) && changed >= 0)
    run_.meter.count_rows(static_cast<std::uint64_t>(changed));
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
  if (counter == nullptr && rows_->bindings.array_size > 1 && !polling_) counter = block_counter();
  const SQLRETURN result = plain_fetch(std::cref(forward));
  if (SQL_SUCCEEDED(result)) {
    run_.meter.count_rows(counter != nullptr ? *counter : 1);
  } else if (result == SQL_NO_DATA) {
    run_.meter.count_rows(0);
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

}  // namespace costfence::odbc
