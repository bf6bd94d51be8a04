#include "plan/analysis.h"

#include <algorithm>
#include <utility>

namespace costfence::plan {
namespace {

// Many small parts can add up to the main finding, as the partitions of a table do.
constexpr double least_share = 0.001;
constexpr double least_share_for_catalog = 0.1;
constexpr std::size_t max_tables_looked_up = 16;

bool reads_table(const Node& node) {
  return node.table && (node.kind == Kind::scan || node.kind == Kind::seek);
}

}  // namespace

Analysis::Analysis(const Plan& analysed, const FactSource& facts, std::size_t max_name_bytes)
    : plan(analysed),
      words(max_name_bytes, analysed.folds_case),
      fact_source_(facts),
      ends_(plan.nodes.size()),
      burdens_(plan.nodes.size()),
      costs_above_(plan.nodes.size()),
      main_tables_(plan.nodes.size()),
      drivers_(plan.nodes.size()),
      users_(plan.nodes.size()),
      covered_(plan.nodes.size()) {
  const auto& nodes = plan.nodes;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!nodes[i].parent) continue;
    const std::size_t above = *nodes[i].parent;
    const Node& parent = nodes[above];
    costs_above_[i] = costs_above_[above] + parent.own_cost;
    users_[i] = parent.kind == Kind::other ? users_[above] : above;
    const bool inner = parent.correlated && i != parent.children.front();
    drivers_[i] = inner ? parent.children.front() : drivers_[above];
  }
  for (std::size_t i = nodes.size(); i-- > 0;) {
    ends_[i] = nodes[i].children.empty() ? i + 1 : ends_[nodes[i].children.back()];
    auto& main = main_tables_[i];
    if (reads_table(nodes[i])) main = i;
    for (const std::size_t child : nodes[i].children) {
      const auto other = main_tables_[child];
      if (other && (!main || total_rows_read(nodes[*other]) > total_rows_read(nodes[*main])))
        main = other;
    }
  }
  share_out_burdens();
}

// Whether the operator is a cause of cost by itself, and not just fed too many rows.
bool Analysis::keeps_burden(std::size_t i) const {
  const Node& node = plan.nodes[i];
  if (node.children.empty() || node.kind == Kind::write || reads_table(node)) return true;
  if (node.kind == Kind::sort) {
    // A sort that only prepares a join, a grouping or a write is not the agent's doing.
    const bool prepares =
        purpose(i) == Kind::join || purpose(i) == Kind::aggregate || purpose(i) == Kind::write;
    const bool picks_first = node.rows < plan.nodes[node.children.front()].rows / 2;
    return (picks_first || node.orders_result || !prepares) &&
           node.own_cost > node.subtree_cost / 10;
  }
  return node.kind == Kind::join && !node.correlated && node.own_cost > node.subtree_cost * 0.8;
}

void Analysis::share_out_burdens() {
  const auto& nodes = plan.nodes;
  std::vector<std::size_t> bearers(nodes.size());
  for (std::size_t i = nodes.size(); i-- > 0;) {
    const auto rows_of = [&](std::size_t child) { return total_rows(nodes[child]); };
    const auto& children = nodes[i].children;
    bearers[i] = keeps_burden(i)       ? i
                 : nodes[i].correlated ? bearers[children.front()]
                                       : bearers[*std::ranges::max_element(children, {}, rows_of)];
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    std::size_t bearer = bearers[i];
    if (nodes[i].kind == Kind::sort && purpose(i) == Kind::write) bearer = *users_[i];
    burdens_[bearer] += nodes[i].own_cost;
  }
  // Seeks in a loop are as many as the rows that drive it.
  for (std::size_t i = nodes.size(); i-- > 0;) {
    if (nodes[i].kind != Kind::seek || !drivers_[i] || purpose(i) != Kind::join) continue;
    const std::size_t bearer = bearers[*drivers_[i]];
    if (nodes[bearer].table) burdens_[bearer] += std::exchange(burdens_[i], 0);
  }
}

bool Analysis::is_worth_a_finding(double cost) const { return cost > plan.cost * least_share; }

const TableFacts* Analysis::facts(const Table& table, double cost) {
  const auto known = std::ranges::find(facts_, table, &decltype(facts_)::value_type::first);
  if (known != facts_.end()) return known->second.get();
  if (!fact_source_ || facts_.size() == max_tables_looked_up ||
      cost < plan.cost * least_share_for_catalog)
    return nullptr;
  return facts_.emplace_back(table, fact_source_(table)).second.get();
}

void Analysis::add(Finding finding, double cost) {
  finding.share = plan.cost > 0 ? std::min(cost / plan.cost, 1.0) : 0;
  const Table& table = finding.table;
  const auto [place, is_new] = places_.try_emplace(
      {finding.kind, table.database, table.schema, table.name, finding.column}, findings.size());
  if (is_new) return findings.push_back(std::move(finding));
  Finding& same = findings[place->second];
  const double sum = std::min(same.share + finding.share, 1.0);
  if (finding.rows > same.rows) same = std::move(finding);
  same.share = sum;
}

void Analysis::cover(std::size_t begin, std::size_t end) {
  for (std::size_t i = begin; i < end; ++i) covered_[i] = true;
}

std::vector<std::string> column_names(const std::vector<Condition>& conditions) {
  std::vector<std::string> names;
  for (const Condition& condition : conditions) {
    if (std::ranges::find(names, condition.column.name) == names.end())
      names.push_back(condition.column.name);
  }
  return names;
}

}  // namespace costfence::plan
