// Findings about sorting and writing many rows, and words for any other operator.
#include <fmt/core.h>

#include <algorithm>

#include "plan/analysis.h"
#include "plan/figures.h"
#include "support/text.h"

namespace costfence::plan {
namespace {

constexpr double many_rows = 1000;
constexpr double wide_row_bytes = 500;

// The rows that an operator works through, which for an aggregate are not the ones it returns.
double rows_handled(const Analysis& analysis, const Node& node) {
  double rows = std::max(total_rows(node), total_rows_read(node));
  for (const std::size_t child : node.children) rows = std::max(rows, total_rows(analysis[child]));
  return rows;
}

}  // namespace

void examine_sort(Analysis& analysis, std::size_t i) {
  const Node& sort = analysis[i];
  double cost = analysis.burden(i);
  const double rows = rows_handled(analysis, sort);
  const auto source = analysis.main_table(i);
  if (!source || rows < many_rows || analysis.is_covered(i) || !analysis.is_worth_a_finding(cost))
    return;

  // A whole table that is read only to be sorted is part of the same fault.
  if (analysis.user(*source) == i && analysis[*source].filter.empty() &&
      analysis[*source].key.empty()) {
    cost += analysis.burden(*source);
  }
  const Wording& words = analysis.words;
  const bool keyed = !sort.columns.empty() && !sort.columns.front().table.name.empty();
  const Table& table = keyed ? sort.columns.front().table : *analysis[*source].table;
  const std::string column = keyed ? sort.columns.front().name : "";
  const bool window = analysis.purpose(i) == Kind::window;
  const bool picks_first = sort.rows < rows / 2 || analysis.purpose(i) == Kind::top;
  // Any filter shrinks a sort, with or without an index.
  const TableFacts* const facts = analysis.facts(table, cost);
  const std::string narrow = facts != nullptr && leading_columns(*facts).empty()
                                 ? "filter the rows, which changes the answer"
                                 : words.narrow(facts);
  const std::string aim = window                 ? " for a window function"
                          : sort.rows < rows / 2 ? " to keep " + format_rows(total_rows(sort))
                                                 : "";
  analysis.add(
      {FindingKind::large_sort,
       table,
       column,
       rows,
       0,
       {fmt::format("{} of {} are sorted{}{}", format_rows(rows), words.table(table),
                    keyed ? fmt::format(" by {}", words.name(column)) : "", aim),
        window || picks_first
            ? fmt::format("before the {}, {}", window ? "window" : "sort", narrow)
            : fmt::format("drop the ORDER BY or DISTINCT if you do not need it; or {}", narrow)}},
      cost);
  if (sort.under_star && sort.row_bytes > wide_row_bytes) {
    analysis.add(
        {FindingKind::wide_select,
         table,
         "",
         rows,
         0,
         {fmt::format("SELECT * makes each of {} about {:.0f} bytes wide while they are sorted",
                      format_rows(rows), sort.row_bytes),
          "select only the columns that you need"}},
        cost);
  }
  analysis.cover(i, i + 1);
}

void examine_write(Analysis& analysis, std::size_t i) {
  const Node& write = analysis[i];
  const double rows = rows_handled(analysis, write);
  if (!write.table || rows < many_rows) return;
  // If too much of what is read is written for an index to pay, the reading is part of the same
  // fault.
  const auto source = analysis.main_table(i);
  const bool writes_much = source && rows >= total_rows_read(analysis[*source]) / 5;
  const bool nested = write.parent && analysis[*write.parent].kind == Kind::write;
  const double cost = writes_much && !nested ? write.subtree_cost : analysis.burden(i);
  if (analysis.is_covered(i) || !analysis.is_worth_a_finding(cost)) return;

  const TableFacts* const facts = source ? analysis.facts(*analysis[*source].table, cost) : nullptr;
  const auto keys = facts != nullptr ? leading_columns(*facts) : std::vector<std::string>{};
  // Without an index, each part would read the whole table again.
  const std::string in_parts =
      facts != nullptr && keys.empty()
          ? analysis.words.narrow(facts)
          : fmt::format("send it in parts, one range of {} at a time",
                        keys.empty() ? "an indexed column" : analysis.words.name(keys.front()));
  const std::string fix = write.table->is_temporary()
                              ? fmt::format("query the source itself in place of a copy; or {}",
                                            analysis.words.narrow(facts))
                              : fmt::format(
                                    "if you mean fewer rows, add or narrow a WHERE, which changes "
                                    "what is written; if you mean them all, {}",
                                    in_parts);
  analysis.add({FindingKind::mass_write,
                *write.table,
                "",
                rows,
                0,
                {fmt::format("it would write {} in {}", format_rows(rows),
                             analysis.words.table(*write.table)),
                 fix}},
               cost);
  for (std::size_t j = i; j < (writes_much ? analysis.end_of(i) : i + 1); ++j) {
    if (analysis[j].kind == Kind::write) analysis.cover(j, j + 1);
  }
}

Advice describe_operator(const Analysis& analysis, std::size_t i) {
  constexpr std::size_t max_operator_bytes = 32;
  const Node& node = analysis[i];
  const Wording& words = analysis.words;
  const std::string step =
      fmt::format("the costliest step is {}", one_line(node.name, max_operator_bytes));
  const bool multiplies = std::ranges::all_of(node.children, [&](std::size_t child) {
    return total_rows(node) > 2 * total_rows(analysis[child]);
  });
  if (node.kind == Kind::join && node.columns.size() >= 2 && multiplies) {
    // Under a row goal, the few rows that it returns say nothing of its work.
    const std::string made =
        total_rows(node) < many_rows ? "" : " and make " + format_rows(total_rows(node));
    return {
        fmt::format("{} on {} = {}, where many rows match many{}", step,
                    words.column(node.columns.front()), words.column(node.columns.back()), made),
        "check that these are the columns that relate the tables, or group each side before "
        "joining"};
  }
  const auto source = analysis.main_table(i);
  const auto& table = node.table || !source ? node.table : analysis[*source].table;
  const std::string cause =
      fmt::format("{}{}, over {}", step, table ? fmt::format(" on {}", words.table(*table)) : "",
                  format_rows(rows_handled(analysis, node)));
  if (analysis.plan.statements > 1 && node.subtree_cost < analysis.plan.cost / 3) {
    return {fmt::format("its {} statements add up, and {}", analysis.plan.statements, cause),
            "send only the statements that you need"};
  }
  switch (node.kind) {
    case Kind::function:
    case Kind::constants:
      return {cause, "give it less input or call it for fewer rows, which changes the answer"};
    case Kind::remote:
      return {cause, "filter inside the remote query, which changes the answer"};
    case Kind::write:
      return {cause, "change fewer rows in each statement"};
    default:
      return {cause,
              fmt::format("check that each join has its condition; or {}", words.narrow(nullptr))};
  }
}

}  // namespace costfence::plan
