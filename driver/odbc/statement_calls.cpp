#include "odbc/calls.h"

namespace costfence::odbc {

SQLRETURN bind_column(COSTFENCE_ENTRY(SQLBindCol) entry, SQLHSTMT raw, SQLUSMALLINT number,
                      SQLSMALLINT type, SQLPOINTER data, SQLLEN capacity, SQLLEN* length) {
  return guarded<Statement>(raw, [&](Statement& statement) {
    const SQLRETURN result = statement.call(entry, number, type, data, capacity, length);
    if (SQL_SUCCEEDED(result))
      statement.column_bound(number, {type, data, capacity, length, length});
    return result;
  });
}

SQLRETURN bind_parameter(COSTFENCE_ENTRY(SQLBindParameter) entry, SQLHSTMT raw, SQLUSMALLINT number,
                         SQLSMALLINT direction, SQLSMALLINT c_type, SQLSMALLINT sql_type,
                         SQLULEN size, SQLSMALLINT scale, SQLPOINTER data, SQLLEN capacity,
                         SQLLEN* length) {
  return guarded<Statement>(raw, [&](Statement& statement) {
    const SQLRETURN result = statement.call(entry, number, direction, c_type, sql_type, size, scale,
                                            data, capacity, length);
    if (SQL_SUCCEEDED(result)) {
      statement.parameter_bound(
          number, {c_type, data, capacity, length, length},
          {.type = sql_type, .size = size, .scale = scale, .direction = direction});
    }
    return result;
  });
}

SQLRETURN set_parameter_count(COSTFENCE_ENTRY(SQLParamOptions) entry, SQLHSTMT raw, SQLULEN sets,
                              SQLULEN* processed) {
  return guarded<Statement>(raw, [&](Statement& statement) {
    const SQLRETURN result = statement.call(entry, sets, processed);
    if (SQL_SUCCEEDED(result)) statement.parameter_sets_given(sets);
    return result;
  });
}

// Another thread may be inside the statement, so its diagnostics are left alone.
SQLRETURN cancel(COSTFENCE_ENTRY(SQLCancel), SQLHSTMT raw) {
  auto* const statement = handle_of<Statement>(raw);
  if (statement == nullptr) return SQL_INVALID_HANDLE;
  return statement->cancel();
}

SQLRETURN cancel_handle(COSTFENCE_ENTRY(SQLCancelHandle) entry, SQLSMALLINT type, SQLHANDLE raw) {
  if (type == SQL_HANDLE_STMT) return cancel({}, raw);
  return guarded<Connection>(raw, [&](const Connection& connection) {
    return connection.function(entry)(type, connection.target);
  });
}

SQLRETURN close_cursor(COSTFENCE_ENTRY(SQLCloseCursor), SQLHSTMT raw) {
  return guarded<Statement>(raw, [](Statement& statement) { return statement.close_cursor(); });
}

SQLRETURN free_statement(COSTFENCE_ENTRY(SQLFreeStmt), SQLHSTMT raw, SQLUSMALLINT option) {
  if (option == SQL_DROP) return free_handle({}, SQL_HANDLE_STMT, raw);
  return guarded<Statement>(raw, [&](Statement& statement) { return statement.free(option); });
}

SQLRETURN more_results(COSTFENCE_ENTRY(SQLMoreResults), SQLHSTMT raw) {
  return guarded<Statement>(raw, [](Statement& statement) { return statement.more_results(); });
}

SQLRETURN get_statement_attribute(Statement::GetAttribute entry, SQLHSTMT raw, SQLINTEGER id,
                                  SQLPOINTER value, SQLINTEGER capacity, SQLINTEGER* length) {
  return guarded<Statement>(raw, [&](Statement& statement) {
    return statement.get_attribute(entry, id, value, capacity, length);
  });
}

SQLRETURN set_statement_attribute(Statement::SetAttribute entry, SQLHSTMT raw, SQLINTEGER id,
                                  SQLPOINTER value, SQLINTEGER length) {
  return guarded<Statement>(
      raw, [&](Statement& statement) { return statement.set_attribute(entry, id, value, length); });
}

}  // namespace costfence::odbc
