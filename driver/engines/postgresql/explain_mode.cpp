#include "engines/postgresql/explain_mode.h"

#include <fmt/format.h>

#include <atomic>

#include "engines/failures.h"
#include "engines/postgresql/explain.h"

namespace costfence::engines::postgresql {
namespace {

// Any user can change the planner's costs, for a session or for good with ALTER ROLE. Where the
// value is not the server's own, the built-in default takes its place. JIT changes no cost, but
// would slow EXPLAIN down.
std::string pin_planner(bool local) {
  return fmt::format(
      "SELECT pg_catalog.set_config(name, boot_val, {0}) FROM pg_catalog.pg_settings "
      "WHERE name ~ '^enable_|_cost$|^effective_cache_size$|^min_parallel_"
      "|^max_parallel_workers_per_gather$|^recursive_worktable_factor$' AND context = 'user' "
      "AND source NOT IN ('default', 'configuration file', 'command line', 'environment "
      "variable'); "
      "SELECT pg_catalog.set_config('jit', 'off', {0})",
      local);
}

// With its options in parentheses, a query that starts with ANALYZE is a syntax error. The line
// break ends any comment.
std::string explain_statement(const Subject& subject) {
  constexpr std::string_view explain = "EXPLAIN (FORMAT XML, VERBOSE)";
  const auto& [text, variables] = subject.query;
  if (variables == 0) return fmt::format("{}{} {}\n", subject.settings, explain, text);
  // A generic plan does not look at the values. A prepared statement outlasts a rollback.
  static std::atomic<std::uint64_t> count = 0;
  return fmt::format(
      "{0}SET LOCAL plan_cache_mode = force_generic_plan; PREPARE costfence_{1} AS {2}\n; "
      "{3} EXECUTE costfence_{1}({4}); DEALLOCATE costfence_{1}",
      subject.settings, ++count, text, explain,
      fmt::join(std::vector<const char*>(variables, "NULL"), ","));
}

plan::Plan read_reply(std::vector<target::Result> results, const std::vector<Subject>& subjects) {
  std::erase_if(results,
                [](const target::Result& result) { return result.first_column != "QUERY PLAN"; });
  if (results.size() != subjects.size()) throw plan::Unreadable("the server sent no plan");
  plan::Plan plan;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].rows.size() != 1) throw plan::Unreadable("the plan is not one row");
    plan.append(read_explain(std::move(results[i].rows.front().front()), subjects[i].query.text));
  }
  return plan;
}

// Whether the connection is in order. Class 57 is a cancel or a shutdown.
bool is_servers_answer(const sql::Error& error) {
  const std::string_view group = std::string_view(error.first().state).substr(0, 2);
  const bool from_escape = error.first().message.find("ODBC escape") != std::string::npos;
  return from_escape || (group != "08" && group != "HY" && group != "IM" && group != "57" &&
                         group != "58" && group != "XX");
}

constexpr std::string_view inner_savepoint = "SAVEPOINT costfence_inner; ";

// With ReadOnly=1, psqlODBC rejects BEGIN, SAVEPOINT and ROLLBACK by their first word, unsent.
std::vector<target::Result> run(target::Session& session, std::string_view script,
                                const std::stop_token& stop = {}) {
  try {
    return session.run(script, stop);
  } catch (const sql::Error& error) {
    if (!error.first().state.starts_with("HY") ||
        error.first().message.find("Connection is readonly") == std::string::npos)
      throw;
  }
  // Behind a comment they pass as ordinary statements, around which the driver sets a savepoint
  // of its own. It would forget that one on seeing ours in the same call.
  if (script.starts_with(inner_savepoint)) {
    session.run(fmt::format("/**/{}", inner_savepoint));
    script.remove_prefix(inner_savepoint.size());
  }
  return session.run(fmt::format("/**/{}", script), stop);
}

// Runs `script`, and then `clean_up` if it failed half-way.
template <class CleanUp>
Explained explain(target::Session& session, const std::string& script,
                  const std::vector<Subject>& subjects, const std::stop_token& stop,
                  CleanUp clean_up) {
  try {
    return read_reply(run(session, script, stop), subjects);
  } catch (const sql::Error& error) {
    clean_up();
    if (!is_servers_answer(error)) throw;
    return error;
  }
}

std::string each_in_a_transaction(const std::vector<Subject>& subjects, std::string_view pins) {
  std::string script;
  for (const Subject& subject : subjects) {
    script += fmt::format("BEGIN READ ONLY; {}{}; ROLLBACK; ", pins, explain_statement(subject));
  }
  return script;
}

}  // namespace

target::Login side_login(const target::Login& login) {
  // psqlODBC knows each of these keys by a short name too.
  return login.with({{"ReadOnly", "0"},
                     {"A0", {}},
                     {"UseDeclareFetch", "0"},
                     {"B6", {}},
                     {"UseServerSidePrepare", "1"},
                     {"C8", {}}});
}

std::shared_ptr<const target::Recipe> explain_recipe(const target::Login& login,
                                                     const std::string& mirror) {
  auto recipe = std::make_shared<target::Recipe>();
  recipe->key = fmt::format("explain {}{}", login.identity(), mirror);
  recipe->login = login;
  recipe->set_up = [mirror](target::Session& session, const std::stop_token& stop) {
    // A plan that waits for a lock is probably waiting for the caller itself.
    session.run(
        fmt::format("SET search_path = pg_catalog; {}; SET default_transaction_read_only = on; "
                    "SET standard_conforming_strings = on; SET lock_timeout = '1s'; "
                    "SET statement_timeout = '5min'; {}",
                    pin_planner(false), mirror),
        stop);
  };
  return recipe;
}

Explained explain_on_side(std::shared_ptr<const target::Recipe> recipe,
                          std::vector<Subject> subjects, const std::stop_token& stop) {
  const auto work = [subjects = std::move(subjects)](target::Lease& lease) {
    // An advisory lock, too, outlasts a rollback.
    constexpr std::string_view unlock = "SELECT pg_catalog.pg_advisory_unlock_all()";
    const auto attempt = [&](const std::string& script, const std::vector<Subject>& explained) {
      return explain(lease.session, script, explained, lease.stop, [&] {
        lease.session.run(fmt::format("ROLLBACK; DEALLOCATE ALL; {}", unlock), lease.stop);
      });
    };
    Explained explained = attempt(each_in_a_transaction(subjects, "").append(unlock), subjects);
    const auto* const error = std::get_if<sql::Error>(&explained);
    if (error == nullptr || error->first().state != "42601" || subjects.size() > 1)
      return explained;
    // The message of a syntax error quotes what follows, which should not be our own text.
    explained = attempt(
        fmt::format("BEGIN READ ONLY; {}", trim(explain_statement(subjects.front()))), subjects);
    lease.reusable = std::holds_alternative<sql::Error>(explained);
    return explained;
  };
  return as_check([&] { return answered(target::ask_side(std::move(recipe), work, stop)); });
}

Explained explain_on_caller(Caller& caller, const std::vector<Subject>& subjects,
                            const std::stop_token& stop) {
  target::Session& session = caller.session;
  const std::string pins = fmt::format("{}; ", pin_planner(true));
  return as_check([&]() -> Explained {
    const auto outside_a_transaction = [&] {
      return explain(session, each_in_a_transaction(subjects, pins), subjects, stop,
                     [&] { run(session, "ROLLBACK"); });
    };
    if (caller.autocommit && !caller.in_transaction) return outside_a_transaction();
    // After an error, psqlODBC rolls back to a savepoint of its own, or everything. Only with two
    // savepoints of ours, sent apart, does earlier work survive under each Protocol setting.
    try {
      run(session, "SAVEPOINT costfence_outer");
    } catch (const sql::Error& error) {
      // A failed COMMIT ends a transaction, and so does any error under Protocol=7.4-1.
      if (error.first().state == "25P01") return outside_a_transaction();
      return error;  // the transaction has failed, so the statement would meet the same
    }
    const auto restore = [&] {
      // If there was no transaction, the driver has begun one for us.
      caller.in_transaction
          ? void(run(session, "ROLLBACK TO costfence_outer; RELEASE costfence_outer"))
          : session.roll_back();
    };
    plan::Plan plan;
    for (const Subject& subject : subjects) {
      const std::string script =
          fmt::format("{}SET LOCAL transaction_read_only = on; {}{}; ROLLBACK TO costfence_inner",
                      inner_savepoint, pins, explain_statement(subject));
      Explained explained = explain(session, script, {subject}, stop, restore);
      if (std::holds_alternative<sql::Error>(explained)) return explained;
      plan.append(std::get<plan::Plan>(std::move(explained)));
    }
    restore();
    return plan;
  });
}

}  // namespace costfence::engines::postgresql
