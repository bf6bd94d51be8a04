#include "cli/doctor/server.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "cli/doctor/probe.h"
#include "sql/diagnostic.h"
#include "support/text.h"

namespace costfence::cli::doctor {
namespace {

constexpr Seconds idle_time{5};

std::optional<plan::Table> find_table(Probe& probe, const Dialect& dialect) {
  const auto rows = probe.run(dialect.find_table);
  if (rows.empty()) return std::nullopt;
  return plan::Table{rows[0].at(0), rows[0].at(1), rows[0].at(2)};
}

std::string quoted(const plan::Table& table, const Dialect& dialect) {
  return enclose(table.schema, dialect.open_quote, dialect.close_quote) + '.' +
         enclose(table.name, dialect.open_quote, dialect.close_quote);
}

// Only priced, yet written to be cheap should it ever run.
std::string first_row(const Dialect& dialect, const std::string& list, const std::string& table) {
  return fmt::format(fmt::runtime(dialect.first_row), list, table);
}

bool is_marked(Probe& probe, const Dialect& dialect) {
  try {
    return probe.run(dialect.read_mark).at(0).at(0) == "1";
  } catch (const sql::Error&) {
    return false;  // a failed transaction answers nothing
  }
}

Finding parameters(Probe probe, const Dialect& dialect, const std::string& source) {
  using enum sql::Type;
  using State = sql::Value::State;
  const auto value = [](sql::Type type, const char* data) {
    return sql::Value{.state = State::text, .type = type, .data = data};
  };
  sql::Values values{value(boolean, "1"),
                     value(integer, "-7"),
                     value(bigint, "5000000000"),
                     value(double_precision, "1.5e10"),
                     value(decimal, "12"),
                     value(text, "it's"),
                     value(national_text, "a\\\nb"),
                     value(date, "2026-01-31"),
                     value(time, "23:59:59"),
                     value(timestamp, "2026-01-31 23:59:59.123"),
                     value(guid, "6f9619ff-8b86-d011-b42d-00c04fc964ff"),
                     {.state = State::bytes, .type = binary, .data = "\x01\xff"},
                     {.state = State::null, .type = integer}};
  const auto price = [&] {
    const std::vector<char> markers(values.size(), '?');
    probe.price(first_row(dialect, fmt::to_string(fmt::join(markers, ", ")), source), values);
  };
  price();
  values.push_back({.state = State::unknown, .type = integer});
  price();
  return ok("typed literals, and variables for values that come later, get a plan");
}

// Its plan is longer than a driver's usual limit on text.
Finding long_batch(Probe probe, const std::string& query) {
  constexpr std::size_t statements = 100;
  const std::vector<std::string> batch(statements, query);
  const std::size_t planned = probe.price(fmt::to_string(fmt::join(batch, "; "))).plan.statements;
  expect(planned == statements, fmt::format("{} of {} statements had a plan", planned, statements));
  return ok(fmt::format("each of {} statements has its plan, uncut", statements));
}

Finding temp_table(Probe probe, const Dialect& dialect, bool in_transaction) {
  if (in_transaction) probe.arrange(dialect.begin);
  probe.arrange(dialect.make_temp_table);
  probe.price(fmt::format("INSERT INTO {0} SELECT COUNT(*) FROM {0}", dialect.temp_table));
  expect(probe.run(fmt::format("SELECT n FROM {}", dialect.temp_table)).empty(),
         "a write that was only to be priced has run, or the connection still answers with plans");
  if (!in_transaction) return ok("a write to a temporary table was priced, and left no row");
  expect(is_marked(probe, dialect), "pricing ended the transaction");
  return ok("priced on the caller's connection, inside a transaction that stays open");
}

Finding catalog(Probe probe, const std::optional<plan::Table>& table) {
  if (!table) return {Status::skipped, "there is no table to look up"};
  const auto facts = probe.engine().facts(*table, patience, {});
  if (!facts) return {Status::warning, "no answer, so refusals cannot name indexes and keys"};
  return ok(fmt::format("{}.{}: indexes {}, foreign keys {}", table->schema, table->name,
                        facts->indexes.size(), facts->foreign_keys.size()));
}

bool seems_to_survive(Probe& probe, const Dialect& dialect) {
  return within(patience, [&](const auto& stop) {
    return probe.engine().transaction_survived(
        *probe.engine().read(dialect.idle, policy::Settings()), stop);
  });
}

// Returns a wait that is long beside this server's round trips.
Seconds begin_transaction(Probe& probe, const Dialect& dialect) {
  const auto began = std::chrono::steady_clock::now();
  probe.arrange(dialect.begin);
  const Seconds round_trip = std::chrono::steady_clock::now() - began;
  return std::clamp(round_trip * 20, Seconds{0.1}, Seconds{1});
}

Finding cancel(Probe probe, const Dialect& dialect) {
  // A cancel that overtakes its statement is lost.
  const Seconds time_to_cancel = begin_transaction(probe, dialect);
  const auto began = std::chrono::steady_clock::now();
  try {
    probe.run(dialect.idle, time_to_cancel);
    return {Status::skipped, "the server did not wait, so there was nothing to cancel"};
  } catch (const sql::Error&) {
    if (!probe.session().take_interruption()) throw;
  }
  expect(std::chrono::steady_clock::now() - began < idle_time,
         "a cancel had no effect, so time limits cannot stop a statement");
  bool reported = false;
  try {
    reported = seems_to_survive(probe, dialect);
  } catch (const sql::Error&) {
    reported = false;  // as the gate takes it
  }
  expect(!reported || is_marked(probe, dialect), "a cancel lost the transaction unnoticed");
  if (reported) return ok("stops a statement, and keeps its transaction");
  return {Status::warning, "stops a statement, but costs its transaction, which the error will say",
          "leave XACT_ABORT off on SQL Server, and Protocol unset in psqlODBC"};
}

Finding after_stop(Probe probe, const Dialect& dialect) {
  const Seconds wait = begin_transaction(probe, dialect);
  bool sees_open = seems_to_survive(probe, dialect);
  if (!sees_open) {
    std::this_thread::sleep_for(wait);  // a transaction may be known by its age
    sees_open = seems_to_survive(probe, dialect);
  }
  probe.run("ROLLBACK");
  expect(!seems_to_survive(probe, dialect), "takes a transaction that has ended for an open one");
  if (sees_open) return ok("tells an open transaction from one that has ended");
  return {Status::warning, "cannot vouch for an open transaction, so every stop will roll it back",
          "on SQL Server, leave XACT_ABORT off"};
}

}  // namespace

bool test_pricing(Report& report, const target::Login& login, const Dialect& dialect) {
  std::optional<plan::Table> table;
  std::string name = dialect.system_table;
  const bool permitted = report.test(
      dialect.permission_test, "let this login read the tables that it is meant to query",
      [&]() -> Finding {
        Probe probe(login);
        table = find_table(probe, dialect);
        if (table) name = quoted(*table, dialect);
        probe.price(first_row(dialect, "*", name));
        if (table) return ok("priced a query on " + name);
        return {Status::warning, "this login can read no table, so only " + name + " was priced"};
      });
  if (!permitted) {
    report.skip("pricing", "needs that permission");
    return false;
  }
  report.test("nothing runs", report_it, [&] { return temp_table(Probe(login), dialect, false); });
  report.test("parameters", report_it, [&] { return parameters(Probe(login), dialect, name); });
  report.test("long batches", report_it,
              [&] { return long_batch(Probe(login), first_row(dialect, "1", name)); });
  report.test("temporary tables", report_it,
              [&] { return temp_table(Probe(login), dialect, true); });
  report.test("catalog", "let this login read the table's definition, over a third connection",
              [&] { return catalog(Probe(login), table); });
  return true;
}

void test_stopping(Report& report, const target::Login& login, const Dialect& dialect) {
  report.test("cancel", report_it, [&] { return cancel(Probe(login), dialect); });
  report.test("after-stop probe", report_it, [&] { return after_stop(Probe(login), dialect); });
}

}  // namespace costfence::cli::doctor
