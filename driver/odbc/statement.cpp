// Executing and fetching. statement_attributes.cpp has the rest.
#include "odbc/statement.h"

#include <utility>

#include "odbc/connection.h"
#include "odbc/parameters.h"
#include "support/scope_exit.h"

namespace costfence::odbc {

std::string Text::decode() const {
  if (!wide) return std::string(bytes);
  return target::text_of(reinterpret_cast<const SQLWCHAR*>(bytes.data()),
                         static_cast<SQLLEN>(bytes.size() / sizeof(SQLWCHAR)));
}

Statement::Statement(Connection& owner)
    : Handle(type),
      connection(owner),
      own_parameters_(owner),
      own_rows_(owner),
      declared_parameters_(owner),
      declared_rows_(owner),
      run_([this] { api->SQLCancel(target); }) {
  api = owner.api;
}

Statement::~Statement() {
  if (has_results_) run_.went_further();
}

std::shared_ptr<gate::Known> Statement::recognize(const Text& text) {
  return connection.gate().recognize(text.bytes, text.wide, [&] { return text.decode(); });
}

template <class Admit>
bool Statement::admit(Admit ask_gate) {
  stop_.reset();
  try {
    ask_gate(connection.gate());
    return true;
  } catch (const sql::Error& error) {
    // The manager would let the old rows be fetched as if they answered the refused statement.
    if (has_open_cursor()) fail("24000", "Invalid cursor state: close the earlier result first.");
    diagnostics.set(SQL_ERROR, error.records());
    return false;
  }
}

bool Statement::admit_execution(gate::Known& known) {
  return admit([&](gate::Gate& gate) {
    gate.admit(run_, known, bound_parameters(*parameters_, declared_parameters_));
  });
}

SQLRETURN Statement::prepare(const Text& text, Forward forward) {
  run_.cancelled = false;
  const auto turn = connection.take_turn();
  auto known = recognize(text);
  if (!polling_) {
    if (!admit([&](gate::Gate& gate) { gate.admit_prepare(run_, *known); })) return SQL_ERROR;
    connection.gate().admit_call(run_, false);
  }
  const SQLRETURN result = timed(forward);
  if (SQL_SUCCEEDED(result)) {
    prepared_ = std::move(known);
    if (connection.cancel_spoils_prepared()) prepared_text_ = text.bytes;
    prepared_wide_ = text.wide;
  } else if (!target_kept_statement(result)) {
    prepared_.reset();
  }
  return result;
}

SQLRETURN Statement::execute(Forward forward) {
  run_.cancelled = false;
  const auto turn = connection.take_turn();
  if (!polling_) {
    if (!prepared_) fail("HY010", "Function sequence error: no statement is prepared.");
    if (!admit_execution(*prepared_)) return SQL_ERROR;
    sent_prepared_ = unreported_ = true;
  }
  return proceed(forward);
}

SQLRETURN Statement::execute_direct(const Text& text, Forward forward) {
  run_.cancelled = false;
  const auto turn = connection.take_turn();
  if (!polling_) {
    const auto known = recognize(text);
    if (!admit_execution(*known)) return SQL_ERROR;
    sent_prepared_ = known->reading->markers > 0;
    unreported_ = true;
  }
  const SQLRETURN result = proceed(forward);
  if (prepared_ && !target_kept_statement(result)) prepared_.reset();
  return result;
}

SQLRETURN Statement::resume(Forward forward) {
  const auto turn = connection.take_turn();
  return proceed(forward);
}

SQLRETURN Statement::read_catalog(Forward forward) {
  const auto turn = connection.take_turn();
  if (!polling_) {
    if (!admit([&](gate::Gate& gate) { gate.admit_call(run_, true); })) return SQL_ERROR;
    unreported_ = true;
  }
  const SQLRETURN result = proceed(forward);
  if (prepared_ && !target_kept_statement(result)) prepared_.reset();
  return result;
}

SQLRETURN Statement::proceed(Forward forward) {
  const SQLRETURN result = timed(forward);
  if (polling_ || result == SQL_NEED_DATA || !std::exchange(unreported_, false)) return result;
  const bool succeeded = SQL_SUCCEEDED(result) || result == SQL_NO_DATA;
  connection.gate().ran(run_, {succeeded, sent_prepared_});
  if (SQL_SUCCEEDED(result)) has_results_ = rows_pending_ = true;
  if (run_.meter.is_on()) {
    run_.meter.executed();
    meter_result(result);
  }
  return result;
}

SQLRETURN Statement::change_rows(Forward forward) {
  const auto turn = connection.take_turn();
  connection.gate().require_connection();
  return read(forward);
}

// Before execution, the driver may have to ask the server.
SQLRETURN Statement::describe(Forward forward) {
  if (has_results_) return forward();
  const auto turn = connection.take_turn();
  return forward();
}

SQLRETURN Statement::more_results() {
  const auto next = function(Entry{&Api::SQLMoreResults, false});
  if (stop_) {
    // Once is enough: some callers go on asking until there is no more.
    return diagnostics.set(SQL_ERROR, {*std::exchange(stop_, std::nullopt)});
  }
  if (rows_pending_ && run_.limit > Seconds{0} && connection.cancels_badly_while_skipping() &&
      skip_rows() == SQL_ERROR) {
    return SQL_ERROR;
  }
  const SQLRETURN result = timed([&] { return next(target); });
  rows_pending_ = SQL_SUCCEEDED(result);
  if (result == SQL_NO_DATA) {
    cursor_closed();
  } else if (!polling_) {
    run_.went_further();
    if (run_.meter.is_on()) meter_result(result);
  }
  return result;
}

// Fetches the rest of the current result into nothing.
SQLRETURN Statement::skip_rows() {
  if (!has_open_cursor()) return SQL_NO_DATA;
  const auto bind_rows_to = [&](SQLHDESC descriptor) {
    api->set_statement_attribute(target, SQL_ATTR_APP_ROW_DESC, descriptor);
  };
  // The application's buffers may be gone by now.
  std::optional<target::Handle> no_columns;
  if (!rows_->bindings.records.empty()) {
    no_columns.emplace(*api, SQL_HANDLE_DESC, connection.target);
    bind_rows_to(no_columns->get());
  }
  const ScopeExit restore([&] {
    if (no_columns) bind_rows_to(rows_ == &own_rows_ ? nullptr : rows_->target);
  });
  SQLRETURN result = SQL_SUCCESS;
  while (SQL_SUCCEEDED(result)) result = plain_fetch([&] { return api->SQLFetch(target); });
  if (result == SQL_ERROR && !stop_)
    diagnostics.set(result, target::diagnostics(*api, type, target));
  return result;
}

// Whatever the cancelled call returned: some drivers report success, or a clean end of data.
SQLRETURN Statement::stop() {
  const auto turn = connection.take_turn();
  run_.meter.end(gate::Ending::stopped);
  api->SQLFreeStmt(target, SQL_CLOSE);
  cursor_closed();
  if (std::exchange(unreported_, false)) connection.gate().ran(run_, {false, sent_prepared_});
  stop_ = connection.gate().stopped(run_);
  if (prepared_ && connection.cancel_spoils_prepared()) prepare_again();
  return diagnostics.set(SQL_ERROR, {*stop_});
}

// Clients retry without preparing anew. If this fails, so does that retry.
void Statement::prepare_again() {
  const auto prepare = [&]<class Char>(SQLRETURN (*function)(SQLHSTMT, Char*, SQLINTEGER)) {
    function(target, reinterpret_cast<Char*>(prepared_text_.data()),
             static_cast<SQLINTEGER>(prepared_text_.size() / sizeof(Char)));
  };
  prepared_wide_ ? prepare(api->SQLPrepareW) : prepare(api->SQLPrepare);
}

SQLRETURN Statement::close_cursor() {
  if (stop_) return free(SQL_CLOSE);  // the target has no cursor left, but the application has
  const SQLRETURN result = call(Entry{&Api::SQLCloseCursor, false});
  if (SQL_SUCCEEDED(result)) cursor_closed();
  return result;
}

SQLRETURN Statement::free(SQLUSMALLINT option) {
  const SQLRETURN result = call(Entry{&Api::SQLFreeStmt, false}, option);
  if (!SQL_SUCCEEDED(result)) return result;
  if (option == SQL_CLOSE) cursor_closed();
  if (option == SQL_UNBIND) rows_->bindings.records.clear();
  if (option == SQL_RESET_PARAMS) {
    parameters_->bindings.records.clear();
    declared_parameters_.bindings.records.clear();
    binds_table_columns_ = false;
  }
  return result;
}

SQLRETURN Statement::cancel() {
  return run_.cancel() ? SQLRETURN{SQL_SUCCESS} : api->SQLCancel(target);
}

bool Statement::has_open_cursor() const {
  SQLSMALLINT columns = 0;
  return rows_pending_ && SQL_SUCCEEDED(api->SQLNumResultCols(target, &columns)) && columns > 0;
}

// Whether the target turned a call down before it touched the statement that it had prepared.
bool Statement::target_kept_statement(SQLRETURN result) {
  if (result != SQL_ERROR || !has_results_) return false;
  keep_fleeting_diagnostics(type);
  const auto kept = diagnostics.get();
  return (kept ? kept->records.front() : target::last_error(*api, type, target).first()).state ==
         "24000";
}

void Statement::cursor_closed() {
  if (has_results_) run_.went_further();
  run_.meter.end(run_.cancelled ? gate::Ending::cancelled : gate::Ending::ok);
  has_results_ = rows_pending_ = false;
  stop_.reset();
}

}  // namespace costfence::odbc
