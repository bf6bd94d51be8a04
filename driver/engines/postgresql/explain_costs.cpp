#include "engines/postgresql/explain_costs.h"

#include <algorithm>

namespace costfence::engines::postgresql {
namespace {

using Role = Stated::Role;

// How many times the child runs for one run of its parent, whose cost leaves `spare` for it.
double runs_of(const std::vector<plan::Node>& nodes, const std::vector<Stated>& stated,
               std::size_t child, double spare) {
  const plan::Node& parent = nodes[*nodes[child].parent];
  switch (stated[child].role) {
    case Role::input:
      return parent.loops && child != parent.children.front() ? nodes[parent.children.front()].rows
                                                              : 1;
    case Role::compute:
      return parent.rows;
    case Role::filter:
      // The plan does not say how many rows are tested, but nearly all that is left pays for it.
      return std::max(parent.rows, spare * 0.95 / std::max(stated[child].total_cost, 0.01));
    case Role::once:
      break;
  }
  return 1;
}

void count_all_workers(std::vector<plan::Node>& nodes, const std::vector<Stated>& stated) {
  std::vector<bool> shared(nodes.size());  // each worker has a part of its rows
  for (std::size_t i = nodes.size(); i-- > 0;) {
    const auto& children = nodes[i].children;
    shared[i] = stated[i].workers == 0 &&
                (stated[i].parallel || (!children.empty() && shared[children.front()]));
  }
  std::vector<double> divisors(nodes.size(), 1);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const double workers = stated[i].workers;
    // The leader lends a hand while it has few workers to serve.
    if (workers > 0) divisors[i] = workers + std::max(1 - 0.3 * workers, 0.0);
    if (workers == 0 && nodes[i].parent) divisors[i] = divisors[*nodes[i].parent];
    if (shared[i]) nodes[i].rows *= divisors[i];
    if (!shared[i] && nodes[i].executions > 1) nodes[i].executions *= divisors[i];
  }
}

}  // namespace

void share_out_costs(std::vector<plan::Node>& nodes, const std::vector<Stated>& stated) {
  // Each operator's cost with all under it, were every row wanted; and the part that is wanted.
  std::vector<double> full(nodes.size());
  std::vector<double> wanted(nodes.size(), 1);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    plan::Node& node = nodes[i];
    const double total = stated[i].total_cost;
    if (!node.parent) full[i] = total;
    const double times = total > 0 ? full[i] / total : 1;
    double inputs = 0;
    for (const std::size_t child : node.children) {
      const double spare = std::max(total - inputs, 0.0);
      const double runs = runs_of(nodes, stated, child, spare);
      nodes[child].executions = runs * (stated[i].replays ? 1 : node.executions);
      // Later runs cost less than the first, by however much makes the sum come out.
      const double once = stated[child].total_cost;
      const double cost =
          runs <= 1 || stated[child].replays ? once : std::min(once * runs, std::max(spare, once));
      full[child] = cost * times;
      inputs += cost;
    }
    // LIMIT, EXISTS and merge joins pay for only a part of their input.
    const double part = inputs > total ? total / inputs : 1;
    for (const std::size_t child : node.children) {
      wanted[child] = part * (stated[i].blocks ? 1 : wanted[i]);
      nodes[child].row_goal = node.row_goal || (part < 0.5 && stated[child].role == Role::once &&
                                                nodes[child].kind != plan::Kind::top);
    }
    node.full_cost = std::max(total - inputs, 0.0) * times;
    node.own_cost = node.full_cost * (stated[i].blocks ? 1 : wanted[i]);
  }
  for (std::size_t i = nodes.size(); i-- > 0;) {
    nodes[i].subtree_cost += nodes[i].own_cost;
    if (nodes[i].parent) nodes[*nodes[i].parent].subtree_cost += nodes[i].subtree_cost;
  }
  count_all_workers(nodes, stated);
}

}  // namespace costfence::engines::postgresql
