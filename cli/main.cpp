// Declares every subcommand. CLI11 is slow to compile, so no other file includes it: a command's
// logic takes a plain struct of options.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <system_error>

#include "cli/calibrate/calibrate.h"
#include "cli/check.h"
#include "cli/doctor/doctor.h"
#include "cli/explain/explain.h"
#include "cli/install/install.h"
#include "cli/ledger/approvals.h"
#include "cli/ledger/budget.h"
#include "cli/manual/manual.h"
#include "cli/report/report.h"
#include "cli/terminal.h"
#include "sql/diagnostic.h"
#include "support/text.h"

namespace costfence::cli {
namespace {

std::string check_above_zero(const std::string& text) {
  return parse_number(text).value_or(0) > 0 ? "" : "give a number above 0, such as 50 or 1.5";
}

std::string check_not_empty(const std::string& text) { return text.empty() ? "it is empty" : ""; }

CLI::Option* add_text(CLI::App& command, const char* flag, const char* type, std::string& value,
                      const char* help) {
  return command.add_option(flag, value, help)->type_name(type)->check(check_not_empty);
}

// Adds --dsn and --connect to `source`, of which a command takes one.
void add_connection_options(CLI::App& command, CLI::App& source, ConnectionOptions& options) {
  add_text(source, "--dsn", "NAME", options.dsn, "A DSN in odbc.ini, guarded or not");
  add_text(source, "--connect", "STRING", options.connect, "An ODBC connection string");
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
  add_text(source, "--plan", "FILE", options->plan_file, "A saved .sqlplan file")
      ->excludes(sql, command.get_option("--user"));
  command.add_option("--max-cost", options->max_cost, "The limit, in place of the policy's")
      ->type_name("N")
      ->check(check_above_zero);
  command.add_flag("--all", options->all, "Show the cheap parts of a large plan too");
  command.add_flag("--json", options->json, "Print one JSON object");
  command.footer(R"(Examples:
  costfence explain --dsn analytics --user agent "SELECT * FROM dbo.orders"
  costfence explain --dsn analytics --user agent --json < query.sql
  costfence explain --plan slow.sqlplan --max-cost 50

Exit status: 0 it would run, 1 it would be refused, 2 it could not be explained.)");
  command.callback([options, &status] { status = explain(*options); });
}

void add_install(CLI::App& app, ExitStatus& status) {
  const auto options = std::make_shared<InstallOptions>();
  CLI::App& command = *app.add_subcommand(
      "install", "Register a guarded twin of each ODBC driver, and a guarded copy of a DSN");
  const auto add = [&](const char* name, const char* type, std::string& value, const char* help) {
    return add_text(command, name, type, value, help);
  };
  auto* const dsn = add("--dsn", "NAME", options->dsn, "Copy this DSN, guarded, in observe mode");
  auto* const remove = command.add_flag("--remove", options->remove,
                                        "Take out what was added; with --dsn, its copy");
  add("--driver", "NAME", options->driver, "Only this driver")->excludes(dsn, remove);
  add("--name", "NAME", options->name, "The name of that driver's twin, the DSN's or Microsoft's")
      ->excludes(remove);
  add("--policy", "FILE", options->policy, "The policy file that the twins read")->excludes(remove);
  for (auto* const option :
       {add("--as", "NAME", options->copy_name, "The copy's name; by default, NAME_guarded"),
        add("--audit", "FILE", options->audit, "The copy's audit log, or stderr"),
        add("--app-user", "USER", options->app_user, "Who writes that log; by default, you")}) {
    option->needs(dsn)->excludes(remove);
  }
  command.add_flag("--user", options->user, "Use your own files, not the system's");
  command.add_flag("--dry-run", options->dry_run, "Say what would be done, and change nothing");
  command.footer(R"(Examples:
  sudo costfence install --dsn analytics --app-user www-data
  costfence install --user --dsn analytics --dry-run
  sudo costfence install --name "ODBC Driver CostFence for SQL Server"

Exit status: 0 done, 1 a step is left to you, 2 it could not be done.)");
  command.callback([options, &status] { status = install(*options); });
}

// Adds the options and commands under `app`, which is commands[index] or a group of its options.
void describe(const CLI::App& app, std::size_t index, std::vector<CommandHelp>& commands) {
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;  // hidden
    if (app.get_name().empty() && option == app.get_help_ptr()) continue;
    OptionHelp help{.description = option->get_description()};
    for (const std::string& name : option->get_snames()) help.names.push_back('-' + name);
    for (const std::string& name : option->get_lnames()) help.names.push_back("--" + name);
    const std::string type = option->get_type_name();
    if (option->get_items_expected_max() > 0) {
      help.value = help.names.empty() ? option->get_name() : type.substr(0, type.find(':'));
    }
    commands[index].options.push_back(std::move(help));
  }
  for (const CLI::App* inner : app.get_subcommands({})) {
    if (inner->get_name().empty()) {
      describe(*inner, index, commands);
    } else if (!inner->get_group().empty()) {
      commands.push_back({commands[index].name + ' ' + inner->get_name(), inner->get_description(),
                          inner->get_footer()});
      describe(*inner, commands.size() - 1, commands);
    }
  }
}

// Hidden: the build runs it.
void add_generate(CLI::App& app) {
  const auto format = std::make_shared<std::string>();
  CLI::App& command = *app.add_subcommand("generate", "Print the man page or the bash completion");
  command.group("")
      ->add_option("FORMAT", *format)
      ->required()
      ->check(CLI::IsMember({"man", "bash"}));
  command.callback([format, &app] {
    std::vector<CommandHelp> commands{{app.get_name(), app.get_description(), app.get_footer()}};
    describe(app, 0, commands);
    fmt::print("{}", *format == "man" ? man_page(commands) : bash_completion(commands));
  });
}

void add_check(CLI::App& app, ExitStatus& status) {
  const auto options = std::make_shared<CheckOptions>();
  CLI::App& command =
      *app.add_subcommand("check", "Validate a policy, and show each DSN's effective settings");
  command.add_option("FILE", options->file, "The policy; by default, the one the driver reads")
      ->check(check_not_empty);
  command.add_flag("--json", options->json, "Print one JSON object");
  command.footer(R"(Example:
  costfence check /etc/costfence/policy.yaml

Exit status: 0 it is valid, 1 it is not or an entry could not connect, 2 it could not be opened.)");
  command.callback([options, &status] { status = check(*options); });
}

void add_doctor(CLI::App& app, ExitStatus& status) {
  const auto options = std::make_shared<DoctorOptions>();
  CLI::App& command =
      *app.add_subcommand("doctor", "Test a real set-up harmlessly, and say how to fix it");
  CLI::App& source = *command.add_option_group("Connection", "The set-up to test");
  source.require_option(1);
  add_connection_options(command, source, options->connection);
  command.add_option("--table", options->table, "On BigQuery, a table to price and look up")
      ->type_name("DATASET.TABLE");
  command.add_flag("--json", options->json, "Print one JSON object");
  command.footer(R"(Example, as the application's user and with its login:
  costfence doctor --dsn analytics --user agent

Exit status: 0 no test failed, 1 one did, 2 the DSN or the connection string is unusable.)");
  command.callback([options, &status] { status = run_doctor(*options); });
}

std::string check_percent(const std::string& text) {
  const double percent = parse_number(text).value_or(0);
  return percent >= 1 && percent <= 100 ? "" : "give a percentage from 1 to 100, such as 99";
}

void add_calibrate(CLI::App& app, ExitStatus& status) {
  const auto options = std::make_shared<CalibrateOptions>();
  CLI::App& command =
      *app.add_subcommand("calibrate", "Recommend a limit from the costs and times in audit logs");
  command.add_option("FILE", options->files,
                     "Audit logs, in any order; - or none is standard input");
  auto* const max_seconds = command
                                .add_option("--max-seconds", options->target.max_seconds,
                                            "Aim to refuse what takes longer; by default, 2")
                                ->type_name("N")
                                ->check(check_above_zero);
  command
      .add_option("--pass", options->target.pass, "Aim to pass this share of statements instead")
      ->type_name("PERCENT")
      ->check(check_percent)
      ->excludes(max_seconds);
  command.add_flag("--json", options->json, "Print one JSON object");
  command.footer(R"(Examples:
  costfence calibrate /var/log/costfence/audit.jsonl* --max-seconds 2
  zcat -f audit.jsonl* | costfence calibrate --pass 99 --json

Exit status: 0 the logs were read, even if they hold too little data, 2 they could not be.)");
  command.callback([options, &status] {
    if (options->files.empty()) options->files = {"-"};
    status = calibrate(*options);
  });
}

void add_report(CLI::App& app, ExitStatus& status) {
  const auto options = std::make_shared<ReportOptions>();
  CLI::App& command = *app.add_subcommand("report", "Turn audit logs into one web page");
  command.add_option("FILE", options->files, "Audit logs; - is standard input")->required();
  CLI::App& output = *command.add_option_group("Output", "What to make");
  output.require_option(1, 2);
  add_text(output, "-o,--output", "FILE", options->output, "Write the page, readable only by you");
  output.add_flag("--json", options->json, "Print the page's data as one JSON object");
  command.footer(R"(Example:
  costfence report /var/log/costfence/audit.jsonl* -o report.html)");
  command.callback([options, &status] { status = report(*options); });
}

std::string check_count(const std::string& text) {
  const double count = parse_number(text).value_or(-1);
  return count >= 0 && count <= 1e15 && count == std::floor(count) ? "" : "give a whole number";
}

std::string check_time_limit(const std::string& text) {
  const double seconds = parse_number(text).value_or(0);
  return seconds > 0 && seconds <= 86400 ? "" : "give a number above 0, and 86400 at the most";
}

template <class Options>
CLI::App& add_ledger_command(CLI::App& parent, const char* name, const char* summary,
                             const std::shared_ptr<Options>& options,
                             ExitStatus (*action)(const Options&), ExitStatus& status) {
  CLI::App& command = *parent.add_subcommand(name, summary);
  add_text(command, "--dsn", "NAME", options->dsn, "Only this DSN, or this entry of the policy");
  command.add_flag("--json", options->json, "Print one JSON object");
  command.callback([options, action, &status] { status = action(*options); });
  return command;
}

void add_budget(CLI::App& app, ExitStatus& status) {
  const auto options = std::make_shared<BudgetOptions>();
  CLI::App& budget = *app.add_subcommand("budget", "Show, charge or reset what agents have spent");
  budget.require_subcommand(1);
  budget.footer("Example:\n  costfence budget show --agent planner");

  CLI::App& charge = add_ledger_command(budget, "charge", "Add the tokens that the model spent",
                                        options, charge_budget, status);
  add_text(charge, "--agent", "NAME", options->agent, "As in CostFenceAgent")->required();
  add_text(charge, "--run", "NAME", options->run, "As in CostFenceRun");
  charge.add_option("--tokens", options->tokens, "How many")
      ->type_name("N")
      ->required()
      ->check(check_count);
  charge.footer(R"(Example:
  costfence budget charge --dsn analytics --agent planner --run task-7 --tokens 1800)");

  CLI::App& show = add_ledger_command(budget, "show", "Show what is spent of each budget", options,
                                      show_budgets, status);
  add_text(show, "--agent", "NAME", options->agent, "Only what this agent draws on");
  add_text(show, "--run", "NAME", options->run, "Only what this run draws on");
  show.footer("Example:\n  costfence budget show --agent planner --run task-7 --json");

  CLI::App& reset = add_ledger_command(budget, "reset", "Forget what was spent, and any top-up",
                                       options, reset_budgets, status);
  CLI::App& which = *reset.add_option_group("Which", "The budgets to reset");
  which.require_option(1, 2);
  auto* const all = which.add_flag("--all")->description("Every one, the shared ones too");
  add_text(which, "--agent", "NAME", options->agent, "This agent's own")->excludes(all);
  add_text(which, "--run", "NAME", options->run, "This run's own")->excludes(all);
  reset.footer(R"(Example:
  costfence budget reset --agent planner --run task-7

Exit status: 0 done, 1 nothing matched, 2 it could not be done.)");
}

void add_approvals(CLI::App& app, ExitStatus& status) {
  const auto options = std::make_shared<ApprovalOptions>();
  CLI::App& list = add_ledger_command(app, "approvals", "List the requests that wait for a person",
                                      options, list_approvals, status);
  list.add_flag("--all", options->all, "List those already decided too");
  list.footer("Example:\n  costfence approvals --dsn analytics");

  const auto add_decision = [&](const char* name, const char* summary, auto action,
                                const char* examples) -> CLI::App& {
    CLI::App& command = add_ledger_command(app, name, summary, options, action, status);
    command.add_option("ID", options->id, "The request")->required()->check(check_not_empty);
    command.footer(fmt::format(
        "{}\n\nExit status: 0 done, 1 no such request is waiting, 2 it could not be done.",
        examples));
    return command;
  };
  CLI::App& yes =
      add_decision("approve", "Let a refused statement run once, or top up a budget", approve,
                   "Examples:\n  costfence approve 5f3a9c1e --seconds 300\n"
                   "  costfence approve 07be44d2 --amount 10");
  yes.add_option("--seconds", options->seconds, "The statement's time limit, for max_seconds")
      ->type_name("N")
      ->check(check_time_limit);
  yes.add_option("--amount", options->amount, "The top-up; by default, what the request states")
      ->type_name("N")
      ->check(check_above_zero);
  add_decision("deny", "Turn a request down, and tell the agent why", deny,
               "Example:\n  costfence deny 5f3a9c1e --reason \"Use dbo.daily_sales instead\"")
      .add_option("--reason", options->reason, "What the agent reads on its next try")
      ->type_name("TEXT")
      ->required()
      ->check(check_not_empty);
}

ExitStatus run(int argc, char** argv) {
  ExitStatus status = ExitStatus::fine;
  CLI::App app("The operator's tools for CostFence, the ODBC driver that refuses costly SQL",
               "costfence");
  app.set_version_flag("--version", "costfence " COSTFENCE_VERSION);
  app.require_subcommand(0, 1);  // with a minimum, CLI11 would not name a misspelt one
  add_install(app, status);
  add_explain(app, status);
  add_calibrate(app, status);
  add_check(app, status);
  add_doctor(app, status);
  add_generate(app);
  add_report(app, status);
  add_budget(app, status);
  add_approvals(app, status);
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
