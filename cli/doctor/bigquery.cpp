#include "cli/doctor/bigquery.h"

#include <fmt/format.h>

#include "cli/doctor/probe.h"
#include "engines/bigquery/api.h"
#include "engines/bigquery/service.h"
#include "engines/bigquery/token.h"
#include "gate/units.h"
#include "net/module.h"
#include "support/text.h"

namespace costfence::cli::doctor {
namespace {

namespace bigquery = engines::bigquery;
using bigquery::Service;

bigquery::DryRun dry_run(const Service& service, const std::string& sql) {
  return within(patience, [&](const auto& stop) {
    return bigquery::dry_run(service, sql, {}, bigquery::Timestamps::with_zone, stop);
  });
}

// The doctor's own queries are in GoogleSQL, whatever the application speaks.
bigquery::DryRun dry_run_on(Service service, const std::string& name) {
  expect(name.find_first_of("`\\") == std::string::npos, name + " is not a valid name");
  service.legacy_sql = false;
  return dry_run(service, fmt::format("SELECT * FROM `{}`", name));
}

Finding token(const Service& service) {
  within(patience,
         [&](const auto& stop) { return bigquery::access_token(service.token_command, {}, stop); });
  return ok(service.token_command.front() + " prints a token");
}

Finding endpoint(const Service& service) {
  expect(policy::is_safe_endpoint(service.endpoint), "it is not https, so no token is sent to it");
  net::module();
  return ok(service.endpoint + ", and the network module loads");
}

Finding same_project(const Service& service, const Service& drivers) {
  expect(!service.project.empty(), "neither the connection nor the policy names one");
  if (drivers.project.empty()) {
    return {Status::warning,
            "the connection has no Catalog, so queries may not run in " + service.project};
  }
  if (drivers.project != service.project) {
    return {Status::warning,
            fmt::format("queries run in {}, but dry runs in {}", drivers.project, service.project)};
  }
  if (!drivers.location.empty() && !same_letters(drivers.location, service.location)) {
    return {Status::warning, fmt::format("queries run in location {}, but dry runs in {}",
                                         drivers.location, service.location)};
  }
  return ok("the driver and the dry runs both use " + service.project);
}

Finding dataset(const Service& service) {
  if (service.dataset.empty()) return {Status::skipped, "the connection has no DefaultDataset"};
  const std::string name = fmt::format("{}.{}", service.dataset_project, service.dataset);
  dry_run_on(service, name + ".INFORMATION_SCHEMA.TABLES");
  return ok(fmt::format("dry runs find the driver's dataset, {}", name));
}

// From the right, since a project's name may hold a dot.
plan::Table find_table(const Service& service, std::string name) {
  std::erase(name, '`');
  plan::Table table{service.dataset_project, service.dataset, {}};
  for (std::string* part : {&table.name, &table.schema}) {
    if (name.empty()) break;
    const std::size_t dot = name.rfind('.');
    *part = name.substr(dot + 1);
    name.erase(dot == std::string::npos ? 0 : dot);
  }
  if (!name.empty()) table.database = name;
  expect(!table.schema.empty() && !table.name.empty(), "--table needs the form dataset.table");
  return table;
}

Finding price_table(const Service& service, const plan::Table& table,
                    const policy::Settings& settings) {
  const std::string name = fmt::format("{}.{}.{}", table.database, table.schema, table.name);
  const bigquery::DryRun run = dry_run_on(service, name);
  if (!run.bytes || run.accuracy == "LOWER_BOUND" || run.accuracy == "UNKNOWN") {
    return {Status::warning, "BigQuery gives no full estimate, so " + name + " has no price",
            "try a native table without row-level security"};
  }
  return ok(fmt::format("all of {} is {}", name, gate::describe_cost(*run.bytes, settings)));
}

Finding describe_table(const Service& service, const plan::Table& table) {
  const plan::TableFacts facts =
      within(patience, [&](const auto& stop) { return bigquery::get_table(service, table, stop); });
  const auto list = [](const std::vector<std::string>& columns) {
    return columns.empty() ? "nothing" : fmt::to_string(fmt::join(columns, ", "));
  };
  return ok(fmt::format("partitioned by {}; clustered by {}", list(facts.partition_columns),
                        facts.indexes.empty() ? "nothing" : list(facts.indexes.front().keys)));
}

}  // namespace

void test_bigquery(Report& report, const target::Login& login, const policy::Settings& settings,
                   const std::string& table) {
  const Service service = bigquery::find_service(settings.bigquery, login, {});
  const bool has_token =
      report.test("token", "log in with gcloud as this user, or set bigquery: {token_command: ...}",
                  [&] { return token(service); });
  const bool has_endpoint =
      report.test("endpoint", "set bigquery: {endpoint: https://...}, or install the module",
                  [&] { return endpoint(service); });
  const bool has_project = report.test(
      "project", "set Catalog in the DSN, and leave project and location out of the policy",
      [&] { return same_project(service, bigquery::find_service({}, login, {})); });
  if (!has_token || !has_endpoint || !has_project)
    return report.skip("dry run", "needs a token, an endpoint and a project");

  const bool answers = report.test(
      "dry run",
      "check the endpoint, project and location; grant the token's account bigquery.jobs.create",
      [&] {
        expect(dry_run(service, "SELECT 1").bytes.has_value(), "the reply has no count of bytes");
        return ok(fmt::format("answers in {}, location {}", service.project,
                              service.location.empty() ? "not set" : service.location));
      });
  if (!answers) return report.skip("table", "needs a dry run");
  report.test("dataset", "correct DefaultDataset or the location, or let the account list it",
              [&] { return dataset(service); });
  if (table.empty()) return report.skip("table", "name one with --table DATASET.TABLE");
  report.test("table", "correct --table, or grant the token's account bigquery.tables.getData",
              [&] { return price_table(service, find_table(service, table), settings); });
  report.test("tables.get", "correct --table, or grant the token's account bigquery.tables.get",
              [&] { return describe_table(service, find_table(service, table)); });
}

}  // namespace costfence::cli::doctor
