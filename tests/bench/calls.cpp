// ODBC calls from C, bare and guarded in turn. run.py passes the connection strings.
#include <benchmark/benchmark.h>

#include "bench/samples.h"
#include "stress/odbc_client.h"
#include "support/text.h"

namespace costfence::client {
namespace {

struct Way {
  Way(const Environment& odbc, const char* variable)
      : connection(odbc, environment(variable).value()) {}

  Connection connection;
  Statement statement{connection};
  Samples samples;
};

template <class Turn>
void take_turns(benchmark::State& state, const char* guarded, Turn turn) {
  const Environment odbc;
  Way bare(odbc, "BARE");
  Way fence(odbc, guarded);
  for (int number = 0; state.KeepRunning(); ++number) {
    turn(number % 2 == 0 ? bare : fence, number);
    turn(number % 2 == 0 ? fence : bare, number);
  }
  state.counters = {{"bare", bare.samples.percentile(50)},
                    {"bare_p99", bare.samples.percentile(99)},
                    {"fence", fence.samples.percentile(50)},
                    {"fence_p99", fence.samples.percentile(99)}};
}

void statement(benchmark::State& state, bool repeated, const char* guarded) {
  take_turns(state, guarded, [&](Way& way, int number) {
    const std::string sql =
        fmt::format("SELECT id FROM orders WHERE id = {}", repeated ? 7 : number);
    way.samples.time([&] {
      way.statement.execute(sql);
      benchmark::DoNotOptimize(way.statement.integers());
      return 1;
    });
  });
}

// For each call.
void fetch(benchmark::State& state, bool bound) {
  take_turns(state, "FENCE", [&](Way& way, int) {
    SQLHSTMT handle = way.statement.get();
    std::int32_t id = 0;
    way.statement.execute("SELECT id FROM million");
    if (bound) SQLBindCol(handle, 1, SQL_C_SLONG, &id, 0, nullptr);
    way.samples.time([&] {
      int calls = 0;
      for (; way.statement.check(SQLFetch(handle)); calls += bound ? 1 : 2) {
        if (!bound) SQLGetData(handle, 1, SQL_C_SLONG, &id, 0, nullptr);
      }
      return calls;
    });
    SQLFreeStmt(handle, SQL_UNBIND);
    SQLFreeStmt(handle, SQL_CLOSE);
  });
}

BENCHMARK_CAPTURE(statement, new, false, "FENCE")->Iterations(1000);
BENCHMARK_CAPTURE(statement, repeated, true, "FENCE")->Iterations(2000);
BENCHMARK_CAPTURE(statement, repeated_with_audit, true, "AUDITED")->Iterations(2000);
BENCHMARK_CAPTURE(fetch, bound, true)->Iterations(7);
BENCHMARK_CAPTURE(fetch, get_data, false)->Iterations(7);

}  // namespace
}  // namespace costfence::client
