#include "cli/doctor/doctor.h"

#include <fmt/core.h>

#include "cli/doctor/bigquery.h"
#include "cli/doctor/files.h"
#include "cli/doctor/probe.h"
#include "cli/doctor/server.h"
#include "gate/gate.h"
#include "gate/units.h"
#include "policy/keys.h"
#include "support/text.h"

namespace costfence::cli {
namespace {

using namespace doctor;

std::vector<std::string> passwords(const target::ConnectionString& keys) {
  std::vector<std::string> found;
  for (const char* key : {"PWD", "Password", "RefreshToken"}) {
    found.push_back(keys.get(key).value_or(""));
    found.push_back(target::dsn_setting(keys.get("DSN").value_or(""), key).value_or(""));
  }
  return found;
}

Finding limit(const policy::Settings& settings, Probe& probe) {
  if (const auto objection = gate::objection_to(settings, probe.engine_name(), probe.engine())) {
    return {Status::failed, "no application can connect: " + *objection};
  }
  if (probe.engine_name() == policy::Engine::none) {
    return {Status::skipped, "engine: none prices nothing"};
  }
  if (settings.observes()) return {Status::skipped, "none applies in observe mode"};
  if (probe.engine_name() == policy::Engine::bigquery) {
    const policy::Settings applied = gate::in_units_of(probe.engine_name(), settings);
    return ok("a statement may scan " + gate::describe_cost(applied.max_cost.value_or(0), applied));
  }
  return ok(fmt::format("max_cost is {}", settings.max_cost.value_or(0)));
}

void test_server(Report& report, const target::Login& login,
                 const std::optional<policy::Settings>& settings, const std::string& table) {
  std::optional<Probe> probe;
  report.test("login",
              "check the server's address; give a login with --user and $COSTFENCE_PASSWORD",
              [&]() -> Finding {
                try {
                  probe.emplace(login, settings ? settings->engine : policy::Engine::automatic);
                } catch (const target::SetupError& error) {
                  return {Status::failed, error.what(), "correct the policy's engine"};
                }
                return ok("connected to " + probe->session().dbms_name());
              });
  if (!probe) return report.skip("server", "needs a login");
  const policy::Engine engine = probe->engine_name();
  if (settings) {
    report.test(
        "cost limit",
        fmt::format("give this DSN a policy entry with a {}, or mode: observe",
                    engine == policy::Engine::bigquery ? "max_scan or max_dollars" : "max_cost"),
        [&] { return limit(*settings, *probe); });
  }
  probe.reset();
  if (engine == policy::Engine::bigquery) {
    if (!settings) return report.skip("server", "needs the policy");
    return test_bigquery(report, login, gate::in_units_of(engine, *settings), table);
  }
  if (!table.empty()) report.skip("table", "--table is for BigQuery; here one is found");
  if (engine == policy::Engine::sqlserver) return test_sqlserver(report, login);
  if (engine == policy::Engine::postgresql) return test_postgresql(report, login);
  report.skip("server", fmt::format("there are no tests for engine: {}", policy::name_of(engine)));
}

}  // namespace

ExitStatus run_doctor(const DoctorOptions& options) {
  const target::ConnectionString keys = connection_keys(options.connection);
  target::ConnectionString targets_keys = keys;
  const odbc::Setup setup = odbc::read_setup(targets_keys, odbc::Unguarded::is_target);

  Report report(options.json, passwords(keys));
  const bool has_driver = test_libraries(report, keys, setup);
  const auto settings = test_policy(report, setup);
  test_other_dsns(report, keys);
  if (has_driver) {
    test_server(report, find_destination(options.connection).login, settings, options.table);
  } else {
    report.skip("login", "needs the real driver");
  }
  return report.finish() ? ExitStatus::fine : ExitStatus::refused_or_failed;
}

}  // namespace costfence::cli
