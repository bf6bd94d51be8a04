// What the rules share while they look at one plan.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "plan/findings.h"
#include "plan/wording.h"

namespace costfence::plan {

class Analysis {
 public:
  Analysis(const Plan& plan, const FactSource& facts, std::size_t max_name_bytes);

  const Node& operator[](std::size_t i) const { return plan.nodes[i]; }
  // The operators under `i` are those from `i` up to here.
  std::size_t end_of(std::size_t i) const { return ends_[i]; }

  // An operator's own cost, plus what the operators that only pass its rows along spend on them.
  double burden(std::size_t i) const { return burdens_[i]; }
  // The cost of all operators above it.
  double cost_above(std::size_t i) const { return costs_above_[i]; }
  // The operator under `i` that reads the most rows of a table.
  std::optional<std::size_t> main_table(std::size_t i) const { return main_tables_[i]; }
  // The nearest operator above `i` that does more than pass rows along.
  std::optional<std::size_t> user(std::size_t i) const { return users_[i]; }
  // For the inner side of a loop: the operator whose rows make it run.
  std::optional<std::size_t> driver(std::size_t i) const { return drivers_[i]; }

  // What that operator is, or Kind::other at the top.
  Kind purpose(std::size_t i) const {
    return users_[i] ? plan.nodes[*users_[i]].kind : Kind::other;
  }

  bool is_worth_a_finding(double cost) const;
  // Null where the catalog is not known, or `cost` does not justify asking.
  const TableFacts* facts(const Table& table, double cost);
  // Findings with the same kind, table and column add up.
  void add(Finding finding, double cost);
  // Says that a finding covers these operators' burden.
  void cover(std::size_t begin, std::size_t end);
  bool is_covered(std::size_t i) const { return covered_[i]; }

  const Plan& plan;
  const Wording words;
  std::vector<Finding> findings;

 private:
  bool keeps_burden(std::size_t i) const;
  void share_out_burdens();

  const FactSource& fact_source_;
  std::vector<std::pair<Table, std::shared_ptr<const TableFacts>>> facts_;
  // Where in `findings` each kind, database, schema, table and column is.
  std::map<std::tuple<FindingKind, std::string, std::string, std::string, std::string>, std::size_t>
      places_;
  std::vector<std::size_t> ends_;
  std::vector<double> burdens_;
  std::vector<double> costs_above_;
  std::vector<std::optional<std::size_t>> main_tables_;
  std::vector<std::optional<std::size_t>> drivers_;
  std::vector<std::optional<std::size_t>> users_;
  std::vector<bool> covered_;
};

inline double total_rows(const Node& node) { return node.rows * node.executions; }
// Under a row goal, only a part of the rows is expected to be read.
inline double total_rows_read(const Node& node) {
  const double part = node.full_cost > 0 ? node.own_cost / node.full_cost : 1;
  return std::max(node.rows_read * part, node.rows) * node.executions;
}

// Each once, in order.
std::vector<std::string> column_names(const std::vector<Condition>& conditions);

// The rules, each of which looks at one operator.
void examine_read(Analysis& analysis, std::size_t i);
void examine_join(Analysis& analysis, std::size_t i);
void examine_subquery(Analysis& analysis, std::size_t i);
void examine_sort(Analysis& analysis, std::size_t i);
void examine_write(Analysis& analysis, std::size_t i);

// For an operator that no rule explains.
Advice describe_operator(const Analysis& analysis, std::size_t i);

}  // namespace costfence::plan
