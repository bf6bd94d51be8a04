// Under TOP or EXISTS the optimizer assumes that matching rows are spread evenly, and prices only
// the start of a scan. Where none match, the whole scan runs.

#include "plan/plan.h"

namespace costfence::plan {
namespace {

// How many of its rows the operators above ask of an operator.
enum class Demand { all, first_rows, until_enough_match };

Demand filtered(Demand demand) {
  return demand == Demand::first_rows ? Demand::until_enough_match : demand;
}

// Any join may drop rows, except one that only completes the rows found in an index.
bool drops_rows(const Plan& plan, const Node& node) {
  if (node.filters) return true;
  if (node.kind != Kind::join || node.children.empty()) return false;
  const Node& inner = plan.nodes[node.children.back()];
  return inner.kind != Kind::lookup || inner.filters;
}

Demand demand_on(const Plan& plan, std::size_t child, const Node& parent, Demand on_parent) {
  if (parent.kind == Kind::top || (parent.stops_at_match && child == parent.children.back())) {
    return parent.filters ? Demand::until_enough_match : Demand::first_rows;
  }
  return drops_rows(plan, parent) ? filtered(on_parent) : on_parent;
}

}  // namespace

std::vector<std::size_t> lucky_reads(const Plan& plan) {
  std::vector<std::size_t> reads;
  std::vector<Demand> demands(plan.nodes.size(), Demand::all);
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    const Node& node = plan.nodes[i];
    if (node.parent) {
      demands[i] = demand_on(plan, i, plan.nodes[*node.parent], demands[*node.parent]);
    }
    if (node.kind != Kind::scan && node.kind != Kind::seek && node.kind != Kind::function &&
        node.kind != Kind::join)
      continue;
    const Demand demand = node.filters ? filtered(demands[i]) : demands[i];
    // A row goal that nothing enforces comes from a hint such as FAST 1: every row is still read.
    if (demand == Demand::until_enough_match || (demand == Demand::all && node.row_goal)) {
      reads.push_back(i);
    }
  }
  return reads;
}

double cost_if_unlucky(const Plan& plan) {
  double cost = plan.cost;
  for (const std::size_t i : lucky_reads(plan))
    cost += plan.nodes[i].full_cost - plan.nodes[i].own_cost;
  return cost;
}

}  // namespace costfence::plan
