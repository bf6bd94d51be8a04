#include "plan/byte_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "plan/wording.h"
#include "support/text.h"

namespace costfence::plan {
namespace {

constexpr std::string_view limit_saves_nothing = "LIMIT does not reduce the scan";
constexpr std::size_t max_tables_asked_about = 8;

std::string what_narrows(const Wording& words, const TableFacts* facts, bool partitions_filtered) {
  if (facts == nullptr)
    return "filter on a partition or clustering column if it has one, which changes the answer";
  std::string ways;
  if (!facts->partition_columns.empty()) {
    ways = fmt::format("{} the partition column ({})",
                       partitions_filtered ? "compare a narrower constant range with" : "filter on",
                       words.list(facts->partition_columns));
  }
  if (!facts->indexes.empty()) {
    ways +=
        fmt::format("{} the clustering columns ({})", ways.empty() ? "filter on" : ", or filter on",
                    words.list(facts->indexes.front().keys));
  }
  return ways.empty() ? ways : ways + ", which changes the answer";
}

}  // namespace

Guidance guide_by_bytes(const Plan& plan, const FactSource& source, std::size_t max_name_bytes) {
  if (plan.nodes.empty()) {
    return {{},
            {"BigQuery names no table for it",
             fmt::format("select fewer columns, and filter on partition columns. {}",
                         limit_saves_nothing)}};
  }
  // A dry run does not say how the bytes are divided, so the largest table is taken for the cause.
  const Node* main = &plan.nodes.front();
  std::shared_ptr<const TableFacts> facts;
  double all_bytes = 0;
  for (std::size_t i = 0; i < std::min(plan.nodes.size(), max_tables_asked_about) && source; ++i) {
    auto known = source(*plan.nodes[i].table);
    if (known) all_bytes += known->bytes;
    if (!known || (facts && facts->bytes >= known->bytes)) continue;
    main = &plan.nodes[i];
    facts = std::move(known);
  }
  const double share =
      all_bytes > 0 ? facts->bytes / all_bytes : 1 / static_cast<double>(plan.nodes.size());

  const Wording words(max_name_bytes, false);
  const std::string table = words.table(*main->table);
  const std::string partition =
      facts && !facts->partition_columns.empty() ? facts->partition_columns.front() : "";
  const bool filtered = std::ranges::any_of(main->columns, [&](const Column& column) {
    return same_letters(column.name, partition) ||
           (partition == "_PARTITIONTIME" && same_letters(column.name, "_PARTITIONDATE"));
  });
  const std::string narrow = what_narrows(words, facts.get(), filtered);
  const std::string_view fewer = main->under_star
                                     ? "name only the columns that you need in place of SELECT *"
                                     : "read fewer or smaller columns";
  const std::string fix =
      fmt::format("{}{}{}. {}", narrow, narrow.empty() ? "" : "; or ", fewer, limit_saves_nothing);

  Guidance guidance;
  const auto add = [&](FindingKind kind, const std::string& column, std::string cause) {
    guidance.findings.push_back({kind,
                                 *main->table,
                                 column,
                                 facts ? facts->rows.value_or(0) : 0,
                                 share,
                                 {std::move(cause), fix}});
  };
  if (!partition.empty() && !filtered) {
    add(FindingKind::no_partition_filter, partition,
        fmt::format("no filter names {}, so every partition of {} is read", words.name(partition),
                    table));
  }
  if (main->under_star)
    add(FindingKind::wide_select, "", fmt::format("SELECT * reads every column of {}", table));
  if (guidance.findings.empty()) {
    add(FindingKind::unfiltered_scan, partition,
        filtered ? fmt::format("the filter on {} still leaves too much of {}",
                               words.name(partition), table)
        : facts && narrow.empty()
            ? fmt::format(
                  "{} has no partitions or clustering, so each column that is named is read whole",
                  table)
            : fmt::format("the columns that it names are read from much of {}", table));
  }
  guidance.advice = guidance.findings.front().advice;
  return guidance;
}

}  // namespace costfence::plan
