#include "plan/completion.h"

#include <algorithm>
#include <functional>
#include <set>

namespace costfence::plan {
namespace {

constexpr double least_share = 0.02;
constexpr std::size_t max_reads_completed = 8;

// One operator that reads a table, or several that may each read a partition of one.
struct Read {
  std::size_t top;
  std::size_t largest;
  double cost;
};

std::vector<Read> costliest_reads(const Plan& plan) {
  const auto& nodes = plan.nodes;
  const auto full_cost = [&](std::size_t i) { return nodes[i].full_cost; };
  std::vector<Read> reads;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = nodes[i];
    if (node.appends && !node.alias.empty() && !node.children.empty()) {
      Read& read = reads.emplace_back(
          Read{i, *std::ranges::max_element(node.children, {}, full_cost), node.full_cost});
      for (const std::size_t child : node.children) read.cost += full_cost(child);
    } else if (node.table && node.rows_read_unknown) {
      reads.push_back({i, i, node.full_cost});
    }
  }
  std::erase_if(reads, [&](const Read& read) { return read.cost < plan.cost * least_share; });
  std::ranges::stable_sort(reads, std::greater{}, &Read::cost);
  if (reads.size() > max_reads_completed) reads.resize(max_reads_completed);
  return reads;
}

void size_scan(Node& node, const TableFacts& facts) {
  if (node.kind != Kind::scan || !node.rows_read_unknown || !facts.rows) return;
  if (!node.filters) node.rows = *facts.rows;
  node.rows_read = std::max(*facts.rows, node.rows);
  node.rows_read_unknown = false;
}

bool filters_on(const Node& node, const std::vector<std::string>& columns) {
  const auto names_one = [&](const Term& term) {
    return term.column.alias == node.alias && std::ranges::count(columns, term.column.name) > 0;
  };
  return std::ranges::any_of(node.key, names_one) || std::ranges::any_of(node.filter, names_one);
}

// The appending operator becomes the read. Its inputs stay, emptied, so that no index changes.
void merge_partitions(Plan& plan, const Read& read, const TableFacts& facts) {
  Node& whole = plan.nodes[read.top];
  const Node largest = plan.nodes[read.largest];
  std::set<std::string> parts;
  double cost_of_parts = 0;
  whole.rows = 0;
  for (const std::size_t child : whole.children) {
    Node& part = plan.nodes[child];
    parts.insert(part.table->name);
    cost_of_parts += part.full_cost;
    whole.rows += part.rows;
    part = Node{.parent = read.top};
  }
  whole.kind = largest.kind;
  whole.appends = false;
  whole.table = largest.table;
  whole.key = largest.key;
  whole.filter = largest.filter;
  whole.filters = largest.filters;
  whole.own_cost = whole.subtree_cost;
  whole.full_cost = std::max(read.cost, whole.own_cost);
  whole.rows_read_unknown = largest.rows_read_unknown;
  // Only one part was looked up. The others are taken to read rows in proportion to their cost.
  const bool scales =
      largest.kind == Kind::scan && !largest.rows_read_unknown && largest.full_cost > 0;
  whole.rows_read = scales ? largest.rows_read * cost_of_parts / largest.full_cost : whole.rows;
  whole.rows = std::min(whole.rows, whole.rows_read);
  whole.all_partitions =
      parts.size() >= facts.partitions && !filters_on(largest, facts.partition_columns);
}

// Conditions name a partition by its own alias, and higher up name the whole by the alias alone.
void rename(Plan& plan, const std::string& part_alias, Node& read, const Table& whole) {
  const auto rename_column = [&](Column& column) {
    if (column.alias == part_alias || column.alias == read.alias)
      column = {whole, read.alias, column.name};
  };
  read.table = whole;
  for (Node& node : plan.nodes) {
    for (Term& term : node.key) rename_column(term.column);
    for (Term& term : node.filter) rename_column(term.column);
    std::ranges::for_each(node.columns, rename_column);
  }
}

}  // namespace

std::optional<Completed> complete(const Plan& plan, const FactSource& facts) {
  const auto reads = facts ? costliest_reads(plan) : std::vector<Read>{};
  if (reads.empty()) return std::nullopt;
  Plan completed = plan;
  using Known = std::pair<Table, std::shared_ptr<const TableFacts>>;
  std::vector<Known> wholes;
  for (const Read& read : reads) {
    Node& largest = completed.nodes[read.largest];
    const auto known = largest.table ? facts(*largest.table) : nullptr;
    if (!known) continue;
    size_scan(largest, *known);
    if (!known->whole) continue;
    const std::string part_alias = largest.alias;
    if (read.top != read.largest) merge_partitions(completed, read, *known);
    rename(completed, part_alias, completed.nodes[read.top], *known->whole);
    wholes.emplace_back(*known->whole, known);
  }
  return Completed{std::move(completed), [facts, wholes = std::move(wholes)](const Table& table) {
                     const auto whole = std::ranges::find(wholes, table, &Known::first);
                     return whole != wholes.end() ? whole->second : facts(table);
                   }};
}

}  // namespace costfence::plan
