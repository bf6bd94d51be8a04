// ODBC calls from C, bare and guarded in turn. run.py passes the connection strings.
#include <benchmark/benchmark.h>

#include <list>
#include <map>
#include <thread>

#include "bench/samples.h"
#include "stress/odbc_client.h"
#include "support/text.h"

namespace costfence::client {
namespace {

struct Way {
  Way(const Environment& odbc, const char* string_variable)
      : variable(string_variable), connection(odbc, environment(variable).value()) {}

  const char* variable;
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

// Both drivers put off preparing, so a known statement is judged with no wait in between.
void prepare(benchmark::State& state) {
  const std::string sql = "SELECT id FROM orders WHERE id = 7";
  take_turns(state, "FENCE", [&](Way& way, int) {
    way.samples.time([&] {
      way.statement.prepare(sql);
      return 1;
    });
  });
}

// For each statement, with no interpreter's lock to keep the threads apart.
void threads(benchmark::State& state) {
  constexpr int team_size = 8;
  constexpr int statements = 250;
  const Environment odbc;
  std::map<const Way*, std::list<Way>> teams;
  take_turns(state, "FENCE", [&](Way& leader, int) {
    std::list<Way>& team = teams[&leader];
    while (team.size() < team_size) team.emplace_back(odbc, leader.variable);
    leader.samples.time([&] {
      std::vector<std::jthread> running;
      for (Way& way : team) {
        running.emplace_back([&way] {
          for (int i = 0; i < statements; ++i) {
            way.statement.execute("SELECT id FROM orders WHERE id = 7");
            benchmark::DoNotOptimize(way.statement.integers());
          }
        });
      }
      return team_size * statements;
    });
  });
}

// Bound in place, where pyodbc would send it at execution.
void long_value(benchmark::State& state, std::size_t size) {
  std::string value(size, 'x');
  auto length = static_cast<SQLLEN>(size);
  take_turns(state, "FENCE", [&](Way& way, int number) {
    fmt::format_to(value.begin(), "{}", number);
    way.statement.check(SQLBindParameter(way.statement.get(), 1, SQL_PARAM_INPUT, SQL_C_CHAR,
                                         SQL_LONGVARCHAR, size, 0, value.data(), length, &length));
    way.samples.time([&] {
      way.statement.execute("INSERT INTO letters VALUES (?)");
      return 1;
    });
  });
}

// For each call. The stand-in's table has no end.
void fetch(benchmark::State& state, bool bound) {
  take_turns(state, "FENCE", [&](Way& way, int) {
    SQLHSTMT handle = way.statement.get();
    std::int32_t id = 0;
    way.statement.execute("SELECT id FROM million");
    if (bound) SQLBindCol(handle, 1, SQL_C_SLONG, &id, 0, nullptr);
    way.samples.time<BusyClock>([&] {
      int rows = 0;
      for (; rows < 1'000'000 && way.statement.check(SQLFetch(handle)); ++rows) {
        if (!bound) SQLGetData(handle, 1, SQL_C_SLONG, &id, 0, nullptr);
      }
      return bound ? rows : 2 * rows;
    });
    way.statement.cancel();
    SQLFreeStmt(handle, SQL_UNBIND);
    SQLFreeStmt(handle, SQL_CLOSE);
  });
}

BENCHMARK_CAPTURE(statement, new, false, "FENCE")->Iterations(1000);
BENCHMARK_CAPTURE(statement, repeated, true, "FENCE")->Iterations(2000);
BENCHMARK_CAPTURE(statement, repeated_with_audit, true, "AUDITED")->Iterations(2000);
BENCHMARK(prepare)->Iterations(20000);
BENCHMARK(threads)->Iterations(101);
BENCHMARK_CAPTURE(long_value, 100_KB, 100'000)->Iterations(200);
BENCHMARK_CAPTURE(long_value, 1_MB, 1'000'000)->Iterations(50);
BENCHMARK_CAPTURE(fetch, bound, true)->Iterations(7);
BENCHMARK_CAPTURE(fetch, get_data, false)->Iterations(7);

}  // namespace
}  // namespace costfence::client
