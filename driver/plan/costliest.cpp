#include <fmt/core.h>

#include <algorithm>

#include "plan/figures.h"
#include "plan/plan.h"
#include "support/text.h"

namespace costfence::plan {
namespace {

// Short enough that the figures and the fix always fit in a refusal.
constexpr std::size_t max_operator_bytes = 32;
constexpr std::size_t max_schema_bytes = 24;
constexpr std::size_t max_table_bytes = 56;

std::string display_name(const Table& table) {
  const std::string name = one_line(table.name, max_table_bytes);
  return table.schema.empty() ? name : one_line(table.schema, max_schema_bytes) + '.' + name;
}

// The rows that an operator works through, which for an aggregate are not the ones it returns.
double rows_handled(const Plan& plan, const Node& node) {
  double rows = std::max(node.rows, node.rows_read) * node.executions;
  for (const std::size_t child : node.children) {
    rows = std::max(rows, plan.nodes[child].rows * plan.nodes[child].executions);
  }
  return rows;
}

const char* fix_for(const Node& node) {
  switch (node.kind) {
    case Kind::scan:
      return node.filters ? "filter on an indexed column, with no function or cast around it; a "
                            "narrower filter changes the answer"
                          : "filter on an indexed column and check that each join has its "
                            "condition; a narrower filter changes the answer";
    case Kind::lookup:
      return "select only the columns that you need, or narrow the filter, which changes the "
             "answer";
    case Kind::join:
    case Kind::spool:
      return "check that each join has its condition, an equality on key columns; or filter the "
             "inputs, which changes the answer";
    case Kind::sort:
      return "drop any ORDER BY or DISTINCT that you do not need, or filter the rows first, which "
             "changes the answer";
    case Kind::write:
      return "change fewer rows in each statement, for example one range of the key at a time";
    default:
      return "check that each join has its condition, or narrow the filter on an indexed column, "
             "which changes the answer";
  }
}

}  // namespace

Advice costliest_operator(const Plan& plan) {
  if (plan.nodes.empty()) {
    return {"the plan shows no operators", "send the statements one at a time"};
  }
  const Node& node = *std::ranges::max_element(plan.nodes, {}, &Node::own_cost);
  const std::string place = node.table ? " on " + display_name(*node.table) : "";
  return {
      fmt::format("the costliest step is {}{}, over {}", one_line(node.name, max_operator_bytes),
                  place, format_rows(rows_handled(plan, node))),
      fix_for(node)};
}

}  // namespace costfence::plan
