#include "cli/doctor/probe.h"
#include "cli/doctor/server.h"

namespace costfence::cli::doctor {
namespace {

constexpr Dialect dialect{
    .open_quote = '"',
    .close_quote = '"',
    .find_table =
        "SELECT current_database(), n.nspname, c.relname FROM pg_catalog.pg_class c "
        "JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace "
        "WHERE c.relkind IN ('r', 'v') AND n.nspname !~ '^(pg_|information_schema$)' "
        "AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') "
        "ORDER BY c.relkind, c.oid LIMIT 1",
    .system_table = "pg_catalog.pg_class",
    .first_row = "SELECT {} FROM {} LIMIT 1",
    .permission_test = "EXPLAIN",
    .temp_table = "pg_temp.costfence_doctor",
    .make_temp_table = "CREATE TEMPORARY TABLE costfence_doctor (n int)",
    .begin = "BEGIN; SET LOCAL costfence.doctor = '1'",
    .read_mark = "SELECT current_setting('costfence.doctor', true)",
    .idle = "SELECT pg_catalog.pg_sleep(5)"};

Finding side_connection(Probe probe) {
  probe.price("SELECT count(*) FROM generate_series(1, 2)");
  return ok("opens, and answers with a plan");
}

Finding search_path(Probe probe) {
  probe.arrange("SET search_path = information_schema");
  expect(probe.price("SELECT * FROM sql_features LIMIT 1").shareable,
         "the side connection did not follow it");
  return ok("the side connection follows it");
}

// The option can come from several files, so the server is asked what the driver really sent.
Finding buffering(Probe probe) {
  if (probe.run("SELECT current_query()").at(0).at(0).find("SQL_CUR") != std::string::npos) {
    return ok("psqlODBC fetches results in parts");
  }
  return {Status::warning,
          "psqlODBC reads each whole result into memory before any cap on it can apply"};
}

}  // namespace

void test_postgresql(Report& report, const target::Login& login) {
  if (report.test("side connection", allow_more_logins,
                  [&] { return side_connection(Probe(login)); })) {
    test_pricing(report, login, dialect);
    report.test("search_path", report_it, [&] { return search_path(Probe(login)); });
  } else {
    report.skip("pricing", "needs a side connection");
  }
  test_stopping(report, login, dialect);
  report.test("buffering", "add UseDeclareFetch=1 to the DSN or the connection string",
              [&] { return buffering(Probe(login)); });
}

}  // namespace costfence::cli::doctor
