// The handlers that target/functions.def names. Each takes the entry that was called, and then the
// application's arguments. None calls an export, which might resolve to the manager's.
#pragma once

#include "odbc/connection.h"
#include "odbc/descriptor.h"
#include "odbc/handle.h"
#include "odbc/statement.h"

namespace costfence::odbc {

// Which of the three libraries this is. Each links its own definition.
extern const target::Widths own_widths;

#define COSTFENCE_ENTRY(name) Entry<decltype(Api::name)>

// Handles: handle_calls.cpp

SQLRETURN allocate_handle(COSTFENCE_ENTRY(SQLAllocHandle), SQLSMALLINT type, SQLHANDLE parent,
                          SQLHANDLE* allocated);
SQLRETURN free_handle(COSTFENCE_ENTRY(SQLFreeHandle), SQLSMALLINT type, SQLHANDLE raw);
SQLRETURN get_environment_attribute(COSTFENCE_ENTRY(SQLGetEnvAttr), SQLHENV raw, SQLINTEGER id,
                                    SQLPOINTER value, SQLINTEGER capacity, SQLINTEGER* length);
SQLRETURN set_environment_attribute(COSTFENCE_ENTRY(SQLSetEnvAttr), SQLHENV raw, SQLINTEGER id,
                                    SQLPOINTER value, SQLINTEGER length);
SQLRETURN get_functions(COSTFENCE_ENTRY(SQLGetFunctions) entry, SQLHDBC raw, SQLUSMALLINT id,
                        SQLUSMALLINT* supported);
SQLRETURN copy_descriptor(COSTFENCE_ENTRY(SQLCopyDesc) entry, SQLHDESC from, SQLHDESC to);
SQLRETURN set_descriptor_field(COSTFENCE_ENTRY(SQLSetDescField) entry, SQLHDESC raw,
                               SQLSMALLINT number, SQLSMALLINT field, SQLPOINTER value,
                               SQLINTEGER length);
SQLRETURN set_descriptor_record(COSTFENCE_ENTRY(SQLSetDescRec) entry, SQLHDESC raw,
                                SQLSMALLINT number, SQLSMALLINT type, SQLSMALLINT subtype,
                                SQLLEN capacity, SQLSMALLINT precision, SQLSMALLINT scale,
                                SQLPOINTER data, SQLLEN* length, SQLLEN* indicator);

template <class Kind, class Function, class... Arguments>
SQLRETURN forward(Entry<Function> entry, SQLHANDLE raw, Arguments... arguments) {
  return guarded<Kind>(raw, [&](Kind& handle) { return handle.call(entry, arguments...); });
}

// Diagnostics: diagnostic_calls.cpp

template <class Function, class Char>
SQLRETURN get_diagnostic_record(Entry<Function> entry, SQLSMALLINT type, SQLHANDLE raw,
                                SQLSMALLINT number, Char* state, SQLINTEGER* native, Char* message,
                                SQLSMALLINT capacity, SQLSMALLINT* length) noexcept;
SQLRETURN get_diagnostic_field(COSTFENCE_ENTRY(SQLGetDiagField) entry, SQLSMALLINT type,
                               SQLHANDLE raw, SQLSMALLINT number, SQLSMALLINT field,
                               SQLPOINTER value, SQLSMALLINT capacity,
                               SQLSMALLINT* length) noexcept;

// Connections: connection_calls.cpp

template <class Function, class Char>
SQLRETURN connect(Entry<Function> entry, SQLHDBC raw, Char* dsn, SQLSMALLINT dsn_length, Char* user,
                  SQLSMALLINT user_length, Char* password, SQLSMALLINT password_length);
template <class Function, class Char>
SQLRETURN driver_connect(Entry<Function> entry, SQLHDBC raw, SQLHWND window, Char* text,
                         SQLSMALLINT length, Char* out, SQLSMALLINT capacity,
                         SQLSMALLINT* out_length, SQLUSMALLINT completion);
template <class Function, class Char>
SQLRETURN browse_connect(Entry<Function> entry, SQLHDBC raw, Char* text, SQLSMALLINT length,
                         Char* out, SQLSMALLINT capacity, SQLSMALLINT* out_length);
SQLRETURN disconnect(COSTFENCE_ENTRY(SQLDisconnect), SQLHDBC raw);
SQLRETURN end_transaction(COSTFENCE_ENTRY(SQLEndTran), SQLSMALLINT type, SQLHANDLE raw,
                          SQLSMALLINT completion);
SQLRETURN get_connection_attribute(COSTFENCE_ENTRY(SQLGetConnectAttr) entry, SQLHDBC raw,
                                   SQLINTEGER id, SQLPOINTER value, SQLINTEGER capacity,
                                   SQLINTEGER* length);
SQLRETURN set_connection_attribute(COSTFENCE_ENTRY(SQLSetConnectAttr) entry, SQLHDBC raw,
                                   SQLINTEGER id, SQLPOINTER value, SQLINTEGER length);

// Statements: statement_calls.cpp, and below

SQLRETURN bind_column(COSTFENCE_ENTRY(SQLBindCol) entry, SQLHSTMT raw, SQLUSMALLINT number,
                      SQLSMALLINT type, SQLPOINTER data, SQLLEN capacity, SQLLEN* length);
SQLRETURN bind_parameter(COSTFENCE_ENTRY(SQLBindParameter) entry, SQLHSTMT raw, SQLUSMALLINT number,
                         SQLSMALLINT direction, SQLSMALLINT c_type, SQLSMALLINT sql_type,
                         SQLULEN size, SQLSMALLINT scale, SQLPOINTER data, SQLLEN capacity,
                         SQLLEN* length);
SQLRETURN set_parameter_count(COSTFENCE_ENTRY(SQLParamOptions) entry, SQLHSTMT raw, SQLULEN sets,
                              SQLULEN* processed);
SQLRETURN cancel(COSTFENCE_ENTRY(SQLCancel), SQLHSTMT raw);
SQLRETURN cancel_handle(COSTFENCE_ENTRY(SQLCancelHandle) entry, SQLSMALLINT type, SQLHANDLE raw);
SQLRETURN close_cursor(COSTFENCE_ENTRY(SQLCloseCursor), SQLHSTMT raw);
SQLRETURN free_statement(COSTFENCE_ENTRY(SQLFreeStmt), SQLHSTMT raw, SQLUSMALLINT option);
SQLRETURN more_results(COSTFENCE_ENTRY(SQLMoreResults), SQLHSTMT raw);
SQLRETURN get_statement_attribute(Statement::GetAttribute entry, SQLHSTMT raw, SQLINTEGER id,
                                  SQLPOINTER value, SQLINTEGER capacity, SQLINTEGER* length);
SQLRETURN set_statement_attribute(Statement::SetAttribute entry, SQLHSTMT raw, SQLINTEGER id,
                                  SQLPOINTER value, SQLINTEGER length);

// Gives `body` the statement, and a function that makes the application's call on the target.
template <class Body, class Function, class... Arguments>
SQLRETURN on_statement(Body body, Entry<Function> entry, SQLHSTMT raw, Arguments... arguments) {
  return guarded<Statement>(raw, [&](Statement& statement) {
    const Function function = statement.function(entry);
    const auto call_target = [&] { return function(statement.target, arguments...); };
    return std::invoke(body, statement, std::cref(call_target));
  });
}

SQLRETURN execute(auto... call) { return on_statement(&Statement::execute, call...); }
SQLRETURN resume(auto... call) { return on_statement(&Statement::resume, call...); }
SQLRETURN read_catalog(auto... call) { return on_statement(&Statement::read_catalog, call...); }
SQLRETURN change_rows(auto... call) { return on_statement(&Statement::change_rows, call...); }
SQLRETURN describe(auto... call) { return on_statement(&Statement::describe, call...); }

SQLRETURN fetch(auto... call) {
  return on_statement([](Statement& statement, auto next) { return statement.fetch(next); },
                      call...);
}

SQLRETURN extended_fetch(auto, SQLHSTMT raw, auto... arguments) {
  return guarded<Statement>(
      raw, [&](Statement& statement) { return statement.extended_fetch(arguments...); });
}

SQLRETURN get_data(auto, SQLHSTMT raw, auto... arguments) {
  return guarded<Statement>(raw,
                            [&](Statement& statement) { return statement.get_data(arguments...); });
}

SQLRETURN prepare(auto entry, SQLHSTMT raw, auto* text, SQLINTEGER length) {
  return on_statement(
      [&](Statement& statement, auto next) {
        return statement.prepare({text, length}, next);
      },
      entry, raw, text, length);
}

SQLRETURN execute_direct(auto entry, SQLHSTMT raw, auto* text, SQLINTEGER length) {
  return on_statement(
      [&](Statement& statement, auto next) {
        return statement.execute_direct({text, length}, next);
      },
      entry, raw, text, length);
}

}  // namespace costfence::odbc
