// Findings about joins and subqueries.
#include <fmt/core.h>

#include <algorithm>

#include "plan/analysis.h"
#include "plan/figures.h"

namespace costfence::plan {
namespace {

// Rules that search under an operator look no further, so that their time stays linear.
constexpr std::size_t max_operators_searched = 200;
constexpr std::size_t max_condition_bytes = 160;

std::vector<const Node*> under(const Analysis& analysis, std::size_t i) {
  std::vector<const Node*> nodes;
  for (std::size_t j = i; j < analysis.end_of(i) && nodes.size() < max_operators_searched; ++j) {
    nodes.push_back(&analysis[j]);
  }
  return nodes;
}

std::vector<Condition> conditions_under(const Analysis& analysis, std::size_t i) {
  std::vector<Condition> all;
  for (const Node* node : under(analysis, i)) {
    std::ranges::move(conditions_of(node->key), std::back_inserter(all));
    std::ranges::move(conditions_of(node->filter), std::back_inserter(all));
  }
  return all;
}

// Whether `x IS NULL` is the whole condition or a whole branch of an OR.
bool asks_for_null(const Expression& terms) {
  // NULL is a second operand, or is left out. With two columns, IS is an equality that NULLs pass.
  const auto is_test = [&](std::size_t i) {
    if (terms[i].kind != Term::Kind::comparison || terms[i].text != "IS" || i + 1 == terms[i].end)
      return false;
    const std::size_t second = terms[i + 1].end;
    return second == terms[i].end || terms[second].text == "NULL";
  };
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (terms[i].kind != Term::Kind::any) continue;
    for (std::size_t branch = i + 1; branch < terms[i].end; branch = terms[branch].end) {
      if (is_test(branch)) return true;
    }
  }
  return !terms.empty() && is_test(0);
}

// NOT EXISTS and EXCEPT make the same join, but only NOT IN has to look for NULLs: in the join's
// condition or, where that has none, in the list.
bool is_not_in_join(const Analysis& analysis, std::size_t i) {
  const Node& join = analysis[i];
  if (!join.not_in || !join.loops || join.children.empty()) return false;
  if (!join.filter.empty()) return asks_for_null(join.filter);
  return std::ranges::any_of(
      conditions_under(analysis, join.children.back()), [](const Condition& each) {
        return (each.comparison == "IS" && !each.other_column) || each.constant == "NULL";
      });
}

// A column that is held to one constant or parameter.
struct Pinned {
  Column column;
  std::pair<std::optional<std::string>, std::string> value;
  bool sought;  // in an index
};

std::vector<Pinned> pinned_under(const Analysis& analysis, std::size_t i) {
  constexpr std::size_t most = 32;
  std::vector<Pinned> pinned;
  for (const Node* node : under(analysis, i)) {
    for (const Expression* terms : {&node->key, &node->filter}) {
      for (const Condition& each : conditions_of(*terms)) {
        if (each.comparison != "=" || each.under_or || (!each.constant && each.parameter.empty()))
          continue;
        pinned.push_back({each.column, {each.constant, each.parameter}, terms == &node->key});
        if (pinned.size() == most) return pinned;
      }
    }
  }
  return pinned;
}

// A column on each side of a join, both held to the same value.
struct SharedValue {
  Column left, right;
  bool sought;  // on both sides
};

std::vector<SharedValue> shared_values(const Analysis& analysis, std::size_t left,
                                       std::size_t right) {
  std::vector<SharedValue> shared;
  const auto on_the_right = pinned_under(analysis, right);
  for (const Pinned& one : pinned_under(analysis, left)) {
    for (const Pinned& other : on_the_right) {
      if (one.value == other.value)
        shared.push_back({one.column, other.column, one.sought && other.sought});
    }
  }
  return shared;
}

// A foreign key, and the operators that read its two tables.
struct Relation {
  const ForeignKey* key;
  const Node* child;
  const Node* parent;
};

std::optional<Relation> relation_between(Analysis& analysis, std::size_t from, std::size_t to,
                                         double cost) {
  for (const Node* child : under(analysis, from)) {
    const TableFacts* const facts = child->table ? analysis.facts(*child->table, cost) : nullptr;
    if (facts == nullptr) continue;
    for (const ForeignKey& key : facts->foreign_keys) {
      for (const Node* parent : under(analysis, to)) {
        if (parent->table == key.referenced) return Relation{&key, child, parent};
      }
    }
  }
  return std::nullopt;
}

// "orders.account_id = accounts.id"
std::string condition_for(const Relation& relation, const Wording& words) {
  const auto label = [&](const Node* node) {
    return words.name(node->alias.empty() ? node->table->name : node->alias);
  };
  const ForeignKey& key = *relation.key;
  std::string condition;
  for (std::size_t k = 0; k < key.columns.size(); ++k) {
    condition += fmt::format("{}{}.{} = {}.{}", k > 0 ? " AND " : "", label(relation.child),
                             words.name(key.columns[k]), label(relation.parent),
                             words.name(key.referenced_columns[k]));
  }
  // Half a condition would be worse than none.
  if (key.columns.size() == 1 || condition.size() <= max_condition_bytes) return condition;
  return fmt::format("all {} columns of {}, starting with {}", key.columns.size(),
                     words.name(key.name), words.name(key.columns.front()));
}

// Given a.k = b.k AND a.k = 5, an optimizer filters both sides on 5 and drops the join's condition.
// That looks like a.status = 5 AND b.status = 5 with no join at all, so the columns must tell: they
// are the foreign key or, where none is known, each side seeks on them.
bool stand_for_the_join(const std::vector<SharedValue>& shared,
                        const std::optional<Relation>& relation) {
  if (!relation) return std::ranges::any_of(shared, &SharedValue::sought);
  return std::ranges::all_of(relation->key->columns, [&](const std::string& name) {
    const auto is_it = [&](const Column& column) {
      return column.table == relation->child->table && column.name == name;
    };
    return std::ranges::any_of(
        shared, [&](const SharedValue& each) { return is_it(each.left) || is_it(each.right); });
  });
}

struct Sides {
  std::size_t left, right;
  const Table& left_table;
  const Table& right_table;
};

void examine_product(Analysis& analysis, std::size_t i, const Sides& sides) {
  const Node& join = analysis[i];
  const Node& left = analysis[sides.left];
  const Node& right = analysis[sides.right];
  // A missing condition is no fault where one side has a single row.
  if (!join.loops || join.correlated || left.rows < 2 || right.rows < 2) return;
  const double pairs = left.rows * right.rows;
  const bool unconditional = join.filter.empty();
  if (unconditional && join.rows < pairs / 2) return;
  const auto conditions = conditions_of(join.filter);
  if (std::ranges::any_of(
          conditions, [](const Condition& each) { return each.joins() && each.comparison == "="; }))
    return;

  // Unless its inputs are the larger work, they are read only to be multiplied.
  const bool dominates = unconditional && pairs >= analysis[*analysis.main_table(i)].rows_read;
  const double cost = (dominates ? join.subtree_cost : join.own_cost) + analysis.cost_above(i);
  if (!analysis.is_worth_a_finding(cost)) return;
  auto relation = relation_between(analysis, sides.left, sides.right, cost);
  if (!relation) relation = relation_between(analysis, sides.right, sides.left, cost);
  const auto shared =
      unconditional ? shared_values(analysis, sides.left, sides.right) : std::vector<SharedValue>{};
  if (stand_for_the_join(shared, relation)) return;

  const Wording& words = analysis.words;
  std::string lacking = unconditional ? "condition" : "equality";
  if (!shared.empty()) {
    const auto& [one, other, sought] = shared.front();
    lacking += fmt::format(
        ", only filtered on the same value ({})",
        one.name == other.name ? words.name(one.name) : words.list({one.name, other.name}));
  }
  std::string fix =
      relation ? fmt::format("join them on their foreign key: {}", condition_for(*relation, words))
               : "add the condition that relates them, an equality on their key columns";
  // A join that has some condition may be meant as it stands.
  if (!unconditional || !shared.empty()) fix += ", which changes the answer";
  analysis.add({FindingKind::cross_join,
                analysis[*analysis.main_table(i)].table.value(),
                "",
                pairs,
                0,
                {fmt::format("{} ({}) and {} ({}) are joined with no {}, which {} {}",
                             words.table(sides.left_table), format_rows(left.rows),
                             words.table(sides.right_table), format_rows(right.rows), lacking,
                             unconditional ? "makes" : "tests", format_rows(pairs)),
                 fix}},
               cost);
  analysis.cover(i, i + 1);
}

// Returns whether it found one.
bool examine_alternatives(Analysis& analysis, std::size_t i, const Sides& sides) {
  const Node& join = analysis[i];
  auto conditions = conditions_of(join.filter);
  if (join.correlated)
    std::ranges::move(conditions_under(analysis, sides.right), std::back_inserter(conditions));
  const auto relates = [](const Condition& each) {
    return each.joins() && !each.alternative && each.comparison == "=";
  };
  if (!join.loops || (!join.correlated && std::ranges::any_of(conditions, relates))) return false;
  std::erase_if(conditions, [&](const Condition& each) {
    return !each.alternative || !each.joins() || each.column.table.name.empty();
  });
  if (conditions.empty()) return false;

  // The side with several columns is the one to name.
  const auto varies = std::ranges::find_if(conditions, [&](const Condition& one) {
    return std::ranges::any_of(conditions, [&](const Condition& other) {
      return other.column.same_source(one.column) && other.column != one.column;
    });
  });
  const Column column = (varies != conditions.end() ? *varies : conditions.front()).column;
  std::erase_if(conditions,
                [&](const Condition& each) { return !each.column.same_source(column); });
  const double rows = total_rows(analysis[sides.left]);
  const double cost = join.own_cost + analysis[sides.right].subtree_cost +
                      (join.correlated ? 0 : analysis.cost_above(i));
  if (!analysis.is_worth_a_finding(cost)) return false;
  analysis.add(
      {FindingKind::or_join,
       column.table,
       column.name,
       rows,
       0,
       {fmt::format("the OR in the join on {} ({}) makes the server search {} again for each of {}",
                    analysis.words.table(column.table),
                    analysis.words.list(column_names(conditions)),
                    analysis.words.table(sides.right_table), format_rows(rows)),
        "write one join for each side of the OR and combine them with UNION, selecting the tables' "
        "keys too so that no rows merge"}},
      cost + (join.correlated ? analysis[sides.left].subtree_cost + analysis.cost_above(i) : 0));
  analysis.cover(i, analysis.end_of(i));
  return true;
}

}  // namespace

void examine_join(Analysis& analysis, std::size_t i) {
  const auto& children = analysis[i].children;
  if (children.size() < 2 || analysis.is_covered(i) ||
      !analysis.is_worth_a_finding(analysis[i].subtree_cost + analysis.cost_above(i)))
    return;
  const auto left = analysis.main_table(children[0]);
  const auto right = analysis.main_table(children[1]);
  // The OR with which NOT IN looks for NULLs is not the agent's.
  if (!left || !right || is_not_in_join(analysis, i)) return;
  const Sides sides{children[0], children[1], *analysis[*left].table, *analysis[*right].table};
  if (!examine_alternatives(analysis, i, sides)) examine_product(analysis, i, sides);
}

void examine_subquery(Analysis& analysis, std::size_t i) {
  const Node& node = analysis[i];
  // Where the engine calls it a subquery, any repetition is the fault. A loop is only a sign of
  // one.
  const double few_times = node.subquery ? 2 : 10;
  const auto table = analysis.main_table(i);
  if (!node.parent || !table || node.executions < few_times || analysis.is_covered(i) ||
      !analysis.is_worth_a_finding(node.subtree_cost)) {
    return;
  }
  const Node& parent = analysis[*node.parent];
  const bool inner = parent.loops && i != parent.children.front();
  // A join's inner side just finds rows. A subquery also picks, counts or ranks them.
  const bool computes = std::ranges::any_of(under(analysis, i), [](const Node* each) {
    return each->kind == Kind::top || each->kind == Kind::aggregate || each->kind == Kind::window ||
           each->kind == Kind::sort;
  });
  if (!node.subquery && !(inner && (parent.not_in || (parent.correlated && computes)))) return;
  const bool not_in = node.subquery ? node.not_in : is_not_in_join(analysis, *node.parent);

  auto conditions = conditions_under(analysis, i);
  if (inner) std::ranges::move(conditions_of(parent.filter), std::back_inserter(conditions));
  const auto link = std::ranges::find_if(conditions, [&](const Condition& each) {
    return each.joins() && each.column.table == *analysis[*table].table;
  });
  const std::string column = link != conditions.end() ? link->column.name : "";
  const std::string name = analysis.words.table(*analysis[*table].table);
  const std::string times = format_rows(node.executions);
  const Advice advice =
      not_in
          ? Advice{fmt::format("NOT IN has to check {} again for each of {}", name, times),
                   "use NOT EXISTS, which gives the same answer unless the columns hold NULL"}
          : Advice{fmt::format("a subquery on {} runs again for each of {}", name, times),
                   fmt::format(
                       "compute it once, with {} in a CTE, and join to that; or filter the outer "
                       "rows, which changes the answer",
                       column.empty()
                           ? "GROUP BY or ROW_NUMBER()"
                           : fmt::format("GROUP BY {0} or ROW_NUMBER() OVER (PARTITION BY {0} ...)",
                                         analysis.words.name(column)))};
  // Outer rows that cost next to nothing to read are part of the same fault.
  const double outer = inner ? analysis[parent.children.front()].subtree_cost : 0;
  const double loop = (inner ? parent.own_cost : 0) + (outer < node.subtree_cost / 10 ? outer : 0);
  analysis.add(
      {FindingKind::repeated_subquery, *analysis[*table].table, column, node.executions, 0, advice},
      node.subtree_cost + loop + analysis.cost_above(*node.parent));
  analysis.cover(i, analysis.end_of(i));
}

}  // namespace costfence::plan
