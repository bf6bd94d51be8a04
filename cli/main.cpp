// Declares every subcommand. CLI11 is slow to compile, so no other file includes it: a command's
// logic takes a plain struct of options.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "cli/explain/explain.h"
#include "cli/terminal.h"
#include "sql/diagnostic.h"
#include "support/text.h"

namespace costfence::cli {
namespace {

std::string check_cost(const std::string& text) {
  return parse_number(text).value_or(0) > 0 ? "" : "give a number above 0, such as 50 or 1.5";
}

std::string check_not_empty(const std::string& text) { return text.empty() ? "it is empty" : ""; }

// Adds --dsn and --connect to `source`, of which a command takes one.
void add_connection_options(CLI::App& command, CLI::App& source, ConnectionOptions& options) {
  source.add_option("--dsn", options.dsn, "A DSN in odbc.ini, guarded or not")
      ->type_name("NAME")
      ->check(check_not_empty);
  source.add_option("--connect", options.connect, "An ODBC connection string")
      ->type_name("STRING")
      ->check(check_not_empty);
  command.add_option("--user", options.user, "The login; its password is $COSTFENCE_PASSWORD")
      ->type_name("NAME");
}

void add_explain(CLI::App& app, ExitStatus& status) {
  const auto options = std::make_shared<ExplainOptions>();
  CLI::App& command = *app.add_subcommand(
      "explain", "Show what would become of a statement, and why, without running it");
  auto* const sql =
      command.add_option("SQL", options->sql, "The statement; by default, standard input");
  CLI::App& source = *command.add_option_group("Source", "Where the plan comes from");
  source.require_option(1);
  add_connection_options(command, source, options->connection);
  source.add_option("--plan", options->plan_file, "A saved .sqlplan file")
      ->type_name("FILE")
      ->check(check_not_empty)
      ->excludes(sql, command.get_option("--user"));
  command.add_option("--max-cost", options->max_cost, "The limit, in place of the policy's")
      ->type_name("N")
      ->check(check_cost);
  command.add_flag("--all", options->all, "Show the cheap parts of a large plan too");
  command.add_flag("--json", options->json, "Print one JSON object");
  command.footer(R"(Examples:
  costfence explain --dsn analytics --user agent "SELECT * FROM dbo.orders"
  costfence explain --dsn analytics --user agent --json < query.sql
  costfence explain --plan slow.sqlplan --max-cost 50

Exit status: 0 it would run, 1 it would be refused, 2 it could not be explained.)");
  command.callback([options, &status] { status = explain(*options); });
}

ExitStatus run(int argc, char** argv) {
  ExitStatus status = ExitStatus::fine;
  CLI::App app("The operator's tools for CostFence, the ODBC driver that refuses costly SQL",
               "costfence");
  app.set_version_flag("--version", "costfence " COSTFENCE_VERSION);
  app.require_subcommand(0, 1);  // with a minimum, CLI11 would not name a misspelt one
  add_explain(app, status);
  app.footer("Example:\n  costfence explain --plan slow.sqlplan --max-cost 50");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::fine : ExitStatus::could_not_run;
  }
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return ExitStatus::could_not_run;
  }
  if (std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "standard output");
  }
  return status;
}

}  // namespace
}  // namespace costfence::cli

int main(int argc, char** argv) {
  using namespace costfence;
  try {
    return static_cast<int>(cli::run(argc, argv));
  } catch (const sql::Error& error) {
    for (const sql::Diagnostic& record : error.records()) cli::print_error(record.message);
  } catch (const std::exception& error) {
    cli::print_error(error.what());
  }
  return static_cast<int>(cli::ExitStatus::could_not_run);
}
