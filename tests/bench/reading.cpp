// Reading large statements and plans. run.py passes the plan's path.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "engines/postgresql/batch.h"
#include "engines/sqlserver/batch.h"
#include "engines/sqlserver/showplan.h"
#include "plan/findings.h"
#include "support/text.h"

namespace costfence::engines {
namespace {

std::string large_insert() {
  std::string sql = "INSERT INTO orders (id, placed, note, amount) VALUES (0, NULL, '', 0)";
  for (int n = 1; sql.size() < 10'000'000; ++n) {
    sql += fmt::format(",\n({}, '2026-03-{:02}', 'the customer''s note {}', {}.50)", n, n % 28 + 1,
                       n, n % 997);
  }
  return sql;
}

template <class Read>
void on_large_insert(benchmark::State& state, Read read) {
  const std::string sql = large_insert();
  while (state.KeepRunning()) benchmark::DoNotOptimize(read(sql));
  state.SetBytesProcessed(static_cast<std::int64_t>(state.iterations() * sql.size()));
}

void lex_tsql(benchmark::State& state) { on_large_insert(state, sqlserver::lex); }
void lex_postgresql(benchmark::State& state) { on_large_insert(state, postgresql::lex); }
void read_text_tsql(benchmark::State& state) {
  on_large_insert(state, [](const std::string& sql) { return sqlserver::read_batch(sql, {}); });
}
void read_text_postgresql(benchmark::State& state) {
  on_large_insert(state, [](const std::string& sql) { return postgresql::read_batch(sql, {}); });
}

// With guidance. The driver delivers a plan as UTF-16.
void read_plan(benchmark::State& state, bool wide) {
  const std::string xml = read_file(environment("PLAN").value(), sqlserver::max_showplan_bytes);
  const std::u16string wide_xml = to_utf16(xml);
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(
        plan::guide(sqlserver::read_showplan(wide ? to_utf8(wide_xml) : xml), 1));
  }
}

BENCHMARK(lex_tsql);
BENCHMARK(lex_postgresql);
BENCHMARK(read_text_tsql);
BENCHMARK(read_text_postgresql);
BENCHMARK_CAPTURE(read_plan, utf8, false);
BENCHMARK_CAPTURE(read_plan, utf16, true);

}  // namespace
}  // namespace costfence::engines
