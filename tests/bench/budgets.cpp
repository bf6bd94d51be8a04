// What a budget adds to a statement, with engine none on SQLite's driver, the quietest target.
#include <benchmark/benchmark.h>

#include "bench/samples.h"
#include "stress/odbc_client.h"
#include "unit/scratch.h"

namespace costfence::client {
namespace {

class Timed {
 public:
  Timed(const Environment& environment, std::string_view policy)
      : connection_(environment, fmt::format("Driver={};CostFenceTarget=libsqlite3odbc.so;"
                                             "Database=:memory:;CostFenceRun=1;CostFencePolicy={}",
                                             COSTFENCE_LIBRARY, policy)),
        statement_(connection_) {
    statement_.execute("CREATE TABLE t AS SELECT 7 AS n");
  }

  void run() {
    samples_.time([this] {
      statement_.execute("SELECT n FROM t WHERE n = 7");
      benchmark::DoNotOptimize(statement_.integers());
      return 1;
    });
  }

  double median_microseconds() { return samples_.percentile(50) * 1e6; }

 private:
  Connection connection_;
  Statement statement_;
  Samples samples_;
};

// The two take turns, so that both meet the same load on the machine.
void budgeted_statement(benchmark::State& state, std::string_view budgets) {
  const ScratchFolder folder;
  const std::string policy = folder.write(
      "policy.yaml",
      fmt::format("defaults: {{engine: none}}\n"
                  "dsns: {{plain: {{}}, budgeted: {{ledger: ledger.db, budgets: [{}]}}}}",
                  budgets));
  const ScopedVariable variable("COSTFENCE_POLICY_FILE", policy);
  const Environment environment;
  Timed plain(environment, "plain");
  Timed budgeted(environment, "budgeted");
  while (state.KeepRunning()) {
    plain.run();
    budgeted.run();
  }
  state.counters["plain_us"] = plain.median_microseconds();
  state.counters["added_us"] = budgeted.median_microseconds() - plain.median_microseconds();
  state.counters["ratio"] = budgeted.median_microseconds() / plain.median_microseconds();
}

std::string for_each_hour(int hours) {
  std::string budgets;
  for (int hour = 1; hour <= hours; ++hour)
    budgets += fmt::format("{{per: {}h, statements: 1e9, tokens: 1e9}},", hour);
  return budgets;
}

BENCHMARK_CAPTURE(budgeted_statement, count, "{per: run, statements: 1e9}")->Iterations(20000);
BENCHMARK_CAPTURE(budgeted_statement, tokens, "{per: run, statements: 1e9, tokens: 1e9}")
    ->Iterations(20000);
BENCHMARK_CAPTURE(budgeted_statement, three_budgets,
                  "{per: run, statements: 1e9, tokens: 1e9}, {per: 1h, cost: 1e9, seconds: 1e9}, "
                  "{per: 1h, cost: 1e9, scope: dsn}")
    ->Iterations(20000);
BENCHMARK_CAPTURE(budgeted_statement, thirty_budgets, for_each_hour(30))->Iterations(20000);

}  // namespace
}  // namespace costfence::client
