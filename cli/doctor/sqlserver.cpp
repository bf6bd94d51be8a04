#include <fmt/core.h>

#include "cli/doctor/probe.h"
#include "cli/doctor/server.h"
#include "engines/sqlserver/compile_errors.h"
#include "engines/sqlserver/showplan_mode.h"
#include "support/text.h"

namespace costfence::cli::doctor {
namespace {

namespace sqlserver = engines::sqlserver;

constexpr Dialect dialect{
    .open_quote = '[',
    .close_quote = ']',
    .find_table =
        "SELECT TOP (1) DB_NAME(), s.name, o.name FROM sys.objects o "
        "JOIN sys.schemas s ON s.schema_id = o.schema_id "
        "WHERE o.type IN ('U', 'V') AND o.is_ms_shipped = 0 AND HAS_PERMS_BY_NAME("
        "QUOTENAME(s.name) + '.' + QUOTENAME(o.name), 'OBJECT', 'SELECT') = 1 "
        "ORDER BY o.type, o.object_id",
    .system_table = "sys.objects",
    .first_row = "SELECT TOP (1) {} FROM {}",
    .permission_test = "SHOWPLAN",
    .temp_table = "#costfence_doctor",
    .make_temp_table = "CREATE TABLE #costfence_doctor (n int)",
    .begin = "BEGIN TRANSACTION",
    .read_mark = "SELECT @@TRANCOUNT",
    .idle = "WAITFOR DELAY '00:00:05'"};

auto recipe_for(Probe& probe, const target::Login& login) {
  return sqlserver::showplan_recipe(sqlserver::side_login(probe.session(), login),
                                    probe.session().database(), "");
}

// On a side connection that is closed afterwards.
sqlserver::Compiled compile(Probe& probe, const target::Login& login, const std::string& sql) {
  return within(patience, [&](const auto& stop) {
    return sqlserver::compile_on_side(recipe_for(probe, login), sql, true, stop);
  });
}

plan::Plan plan_of(sqlserver::Compiled compiled) {
  if (const auto* const error = std::get_if<sql::Error>(&compiled)) throw *error;
  return std::get<plan::Plan>(std::move(compiled));
}

Finding side_connection(Probe probe, const target::Login& login) {
  plan_of(compile(probe, login, "SELECT 1"));
  return ok("opens, and answers a batch that has our DECLARE in front with a plan");
}

Finding showplan_off(Probe probe, const target::Login& login) {
  constexpr int not_alone = 1067;
  const auto compiled = compile(probe, login, "SET SHOWPLAN_XML OFF");
  const auto* const error = std::get_if<sql::Error>(&compiled);
  expect(error != nullptr && error->first().native == not_alone,
         "a SET SHOWPLAN_XML OFF that is not alone in its batch did not get error 1067");
  return ok("gets error 1067 when not alone, so no statement can end the mode");
}

// The pool would replace a connection that had left the mode, and so hide the fault.
Finding mode_stays_on(Probe probe, const target::Login& login) {
  const auto recipe = recipe_for(probe, login);
  target::Session side(*login.library);
  side.open(recipe->login, patience);
  return within(patience, [&](const auto& stop) {
    recipe->set_up(side, stop);
    for (const char* sql : {"SELECT 2; SET SHOWPLAN_XML OFF", "SELECT FROM", "SET NOEXEC OFF",
                            "EXEC ('SET SHOWPLAN_XML OFF')"}) {
      try {
        side.run(sql, stop);
      } catch (const sql::Error& error) {
        if (error.first().native == 0) throw;  // not the server's answer
      }
      const auto results = side.run("SELECT 1", stop);
      expect(!results.empty() && results[0].first_column.find("XML Showplan") != std::string::npos,
             fmt::format("statements ran after: {}", sql));
    }
    return ok("through errors, and through attempts to end it");
  });
}

Finding free_statements(Probe probe) {
  probe.price(
      "DECLARE @n int; SET @n = 1; SET NOCOUNT ON; "
      "IF @n = 1 SELECT TOP (1) name FROM sys.objects; SELECT @n");
  return ok("variables, SET and IF are told from work that has no price");
}

Finding private_tables(Probe probe, const target::Login& login) {
  probe.arrange(dialect.make_temp_table);
  const auto compiled = compile(probe, login, fmt::format("SELECT n FROM {}", dialect.temp_table));
  const auto* const error = std::get_if<sql::Error>(&compiled);
  expect(error != nullptr && sqlserver::misses_temp_table(*error),
         "another connection's #temp table did not get error 208");
  return ok("another connection's #temp table gets error 208, which moves pricing to its owner");
}

Finding use(Probe probe, const target::Login& login) {
  const std::string other =
      same_letters(probe.session().database(), "master") ? "tempdb" : "master";
  probe.arrange("USE " + other);  // Azure SQL Database has no USE
  expect(same_letters(probe.session().database(), other),
         "the driver did not notice a USE, so statements would be priced in the wrong database");
  expect(plan_of(compile(probe, login, "USE " + other)).changes_database,
         "a plan does not show its batch's USE");
  return ok("the driver follows it, and a plan shows it");
}

}  // namespace

void test_sqlserver(Report& report, const target::Login& login) {
  if (report.test("side connection", allow_more_logins,
                  [&] { return side_connection(Probe(login), login); })) {
    report.test("SHOWPLAN OFF", report_it, [&] { return showplan_off(Probe(login), login); });
    report.test("mode stays on", report_it, [&] { return mode_stays_on(Probe(login), login); });
    if (test_pricing(report, login, dialect)) {
      report.test("free statements", report_it, [&] { return free_statements(Probe(login)); });
      report.test("private tables", report_it, [&] { return private_tables(Probe(login), login); });
    }
    report.test("USE", report_it, [&] { return use(Probe(login), login); });
  } else {
    report.skip("pricing", "needs a side connection");
  }
  test_stopping(report, login, dialect);
}

}  // namespace costfence::cli::doctor
