#include "engines/sqlserver/showplan_mode.h"

#include <fmt/core.h>

#include "engines/failures.h"
#include "engines/sqlserver/showplan.h"
#include "support/log.h"
#include "support/text.h"

namespace costfence::engines::sqlserver {
namespace {

// SET SHOWPLAN_XML OFF works only when it is alone in its batch. After this it never is, so no
// text can end the mode, whatever our lexer makes of it.
constexpr std::string_view companion = "DECLARE @costfence bit; ";

// A compilation that waits for a lock is probably waiting for the caller itself.
constexpr int lock_timeout_ms = 1000;

plan::Plan read_reply(std::vector<target::Result> results) {
  plan::Plan plan;
  bool any = false;
  for (target::Result& result : results) {
    if (result.first_column.find("XML Showplan") == std::string::npos) {
      throw plan::Unreadable("the server sent rows in place of a plan");
    }
    for (target::Row& row : result.rows) {
      plan.append(read_showplan(std::move(row.front())));
      any = true;
    }
  }
  if (!any) throw plan::Unreadable("the server sent no plan");
  return plan;
}

// Whether the connection is in order, and the batch is not.
bool is_servers_answer(const sql::Diagnostic& error) {
  constexpr int session_killed = 596;
  const bool from_freetds_itself = error.native >= 20000 && error.native < 20300;
  return error.native > 0 && error.native != session_killed && !from_freetds_itself &&
         !error.state.starts_with("08") && !error.state.starts_with("IM") &&
         !error.state.starts_with("HYT") && error.state != "HY008";
}

Compiled compile(target::Session& session, const std::string& text, const std::stop_token& stop) {
  try {
    return read_reply(session.run(std::string(companion) + text, stop));
  } catch (const sql::Error& error) {
    if (!is_servers_answer(error.first())) throw;
    return error;
  }
}

void enter_mode(target::Session& session, const std::stop_token& stop) {
  session.run("SET SHOWPLAN_XML ON", stop);
  read_reply(session.run("SELECT 1", stop));
}

void leave_mode(target::Session& session) {
  try {
    session.run("SET SHOWPLAN_XML OFF");
  } catch (const sql::Error& error) {
    // Left in the mode, it would answer every write with a plan and do nothing.
    log::error(fmt::format("closing a connection that could not leave showplan mode (SQLSTATE {})",
                           error.first().state));
    session.sever();
    throw CheckFailed(
        {"the connection could not leave showplan mode and was closed, which rolled "
         "back its transaction",
         "connect again"});
  }
}

}  // namespace

target::Login side_login(const target::Session& caller, const target::Login& login) {
  if (lower(caller.driver_name()).find("msodbcsql") == std::string::npos) return login;
  return login.with({{"ConnectRetryCount", "0"}, {"RetryExec", std::nullopt}});
}

std::shared_ptr<const target::Recipe> showplan_recipe(const target::Login& login,
                                                      const std::string& database,
                                                      const std::string& options) {
  auto recipe = std::make_shared<target::Recipe>();
  const std::string use = "USE " + enclose(database, '[', ']');
  recipe->key = fmt::format("showplan {}{}{}", login.identity(), use, options);
  recipe->login = login;
  recipe->set_up = [=](target::Session& session, const std::stop_token& stop) {
    // Azure SQL Database rejects USE, but there the two cannot differ.
    if (!database.empty() && session.database() != database) session.run(use, stop);
    // FreeTDS would otherwise have the server cut the plan short.
    session.run(
        fmt::format("SET TEXTSIZE 2147483647; SET LOCK_TIMEOUT {};{}", lock_timeout_ms, options),
        stop);
    enter_mode(session, stop);
  };
  return recipe;
}

Compiled compile_on_side(std::shared_ptr<const target::Recipe> recipe, std::string text,
                         bool discard, const std::stop_token& stop) {
  const auto work = [text = std::move(text), discard](target::Lease& lease) {
    const std::string database = lease.session.database();
    Compiled compiled = compile(lease.session, text, lease.stop);
    const auto* const plan = std::get_if<plan::Plan>(&compiled);
    lease.reusable = !discard && (plan == nullptr || !plan->changes_database) &&
                     lease.session.database() == database;
    return compiled;
  };
  return as_check([&] { return answered(target::ask_side(std::move(recipe), work, stop)); });
}

Compiled compile_on_caller(target::Session& session, const std::string& text,
                           const std::stop_token& stop) {
  try {
    session.run("SET SHOWPLAN_XML ON");
  } catch (const sql::Error& error) {
    // Busy with unread rows, or gone: the statement itself would have met the same.
    return error;
  }
  std::optional<Compiled> compiled;
  try {
    as_check([&] {
      read_reply(session.run("SELECT 1", stop));
      compiled = compile(session, text, stop);
    });
  } catch (...) {
    leave_mode(session);
    throw;
  }
  leave_mode(session);
  return std::move(*compiled);
}

}  // namespace costfence::engines::sqlserver
