#include "engines/postgresql/explain.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <pugixml.hpp>

#include "engines/postgresql/explain_costs.h"
#include "engines/postgresql/explain_expression.h"
#include "engines/postgresql/functions.h"
#include "engines/postgresql/lexer.h"
#include "engines/shape.h"

namespace costfence::engines::postgresql {
namespace {

using plan::Kind;
using plan::Node;
using plan::Unreadable;
using Role = Stated::Role;

constexpr std::pair<std::string_view, Kind> kinds[] = {
    {"Seq Scan", Kind::scan},
    {"Sample Scan", Kind::scan},
    {"Custom Scan", Kind::scan},
    {"Index Scan", Kind::seek},
    {"Index Only Scan", Kind::seek},
    {"Bitmap Heap Scan", Kind::seek},
    {"Tid Scan", Kind::seek},
    {"Tid Range Scan", Kind::seek},
    {"Values Scan", Kind::constants},
    {"Function Scan", Kind::function},
    {"Table Function Scan", Kind::function},
    {"Foreign Scan", Kind::remote},
    {"ModifyTable", Kind::write},
    {"Nested Loop", Kind::join},
    {"Hash Join", Kind::join},
    {"Merge Join", Kind::join},
    {"Aggregate", Kind::aggregate},
    {"Group", Kind::aggregate},
    {"SetOp", Kind::aggregate},
    {"Unique", Kind::aggregate},
    {"WindowAgg", Kind::window},
    {"Sort", Kind::sort},
    {"Incremental Sort", Kind::sort},
    {"Limit", Kind::top},
    {"Materialize", Kind::spool},
    {"CTE Scan", Kind::spool},
    {"WorkTable Scan", Kind::spool},
};

std::string_view field(pugi::xml_node element, const char* name) {
  return element.child_value(name);
}

double amount(pugi::xml_node element, const char* name) {
  return parse_number(field(element, name)).value_or(0);
}

bool mentions(std::string_view text, std::string_view word) {
  return text.find(word) != std::string_view::npos;
}

// How a parent uses the subquery of this name.
Role role_of(pugi::xml_node element, pugi::xml_node parent, bool& negated) {
  const std::string_view relationship = field(element, "Parent-Relationship");
  if (relationship != "SubPlan") return relationship == "InitPlan" ? Role::once : Role::input;
  const std::string name = fmt::format("{})", field(element, "Subplan-Name"));
  for (const char* condition : {"Filter", "Join-Filter", "Hash-Cond", "Index-Cond"}) {
    const std::string_view text = field(parent, condition);
    if (mentions(text, fmt::format("hashed {}", name))) return Role::once;
    negated = mentions(text, fmt::format("(NOT ({})", name)) &&
              field(element, "Node-Type") == "Materialize";
    if (mentions(text, name)) return Role::filter;
  }
  return Role::compute;
}

bool is_bitmap(pugi::xml_node element) {
  return field(element, "Node-Type").starts_with("Bitmap") && !element.child("Relation-Name");
}

// The partitions of a table called t are called t_1, t_2 and so on. Empty for any other inputs.
std::string_view alias_of_partitions(pugi::xml_node append) {
  std::string_view common;
  for (const pugi::xml_node part : append.child("Plans").children()) {
    const std::string_view alias = field(part, "Alias");
    const std::string_view stem = alias.substr(0, alias.find_last_not_of("0123456789") + 1);
    const bool is_leaf = !part.child("Plans").find_child(std::not_fn(is_bitmap));
    if (!part.child("Relation-Name") || !is_leaf || !stem.ends_with('_') ||
        (!common.empty() && stem != common))
      return {};
    common = stem;
  }
  return common.substr(0, common.size() - 1);
}

Node read_operator(pugi::xml_node element) {
  Node node;
  node.name = field(element, "Node-Type");
  for (const auto& [name, kind] : kinds) {
    if (node.name == name) node.kind = kind;
  }
  if (node.name.starts_with("Index") && !element.child("Index-Cond")) node.kind = Kind::scan;
  if (element.child("Relation-Name")) {
    node.table = plan::Table{"", std::string(field(element, "Schema")),
                             std::string(field(element, "Relation-Name"))};
  }
  node.alias = field(element, "Alias");
  node.index = field(element, "Index-Name");
  node.rows = amount(element, "Plan-Rows");
  node.row_bytes = amount(element, "Plan-Width");
  node.loops = node.name == "Nested Loop";
  node.appends = node.name.ends_with("Append");
  node.filters =
      element.child("Filter") || element.child("Join-Filter") || node.kind == Kind::aggregate;
  if (node.appends) node.alias = alias_of_partitions(element);
  // A bitmap says how many rows are fetched before the filter.
  const pugi::xml_node bitmap = element.child("Plans").find_child(is_bitmap);
  node.rows_read = amount(bitmap, "Plan-Rows");
  // A parallel scan gives one worker's rows, and does not say among how many it divided them.
  const bool divided = node.kind == Kind::scan && field(element, "Parallel-Aware") == "true";
  node.rows_read_unknown = node.table && (element.child("Filter") || divided) && !bitmap;
  return node;
}

// System views call functions of the catalog. Only the series make rows out of nothing.
bool may_be_metadata(pugi::xml_node element, const Node& node) {
  if (node.kind == Kind::write || node.kind == Kind::remote || node.name == "Recursive Union")
    return false;
  if (node.name == "ProjectSet") {
    for (const pugi::xml_node item : element.child("Output").children()) {
      if (mentions(item.child_value(), "generate_series(")) return false;
    }
  }
  if (!node.table && node.kind != Kind::function) return true;
  const std::string_view schema = field(element, "Schema");
  const bool series = field(element, "Function-Name") == "generate_series" &&
                      !mentions(field(element, "Function-Call"), "array_");
  return (schema == "pg_catalog" || schema == "information_schema") && !series;
}

class Reader {
 public:
  explicit Reader(std::string_view statement) : statement_(statement) {}

  void add_tree(pugi::xml_node root) {
    const auto cost = parse_number(field(root, "Total-Cost"));
    if (!cost || *cost < 0) throw Unreadable("a plan's cost is missing, negative or not a number");
    plan_.cost += *cost;
    std::vector<std::pair<pugi::xml_node, std::optional<std::size_t>>> pending{
        {root, std::nullopt}};
    while (!pending.empty()) {
      const auto [element, parent] = pending.back();
      pending.pop_back();
      const std::size_t index = add_operator(element, parent);
      // Inputs first, then subqueries. A bitmap's own operators are part of the scan above them.
      for (const bool subqueries : {true, false}) {
        for (pugi::xml_node child = element.child("Plans").last_child(); child;
             child = child.previous_sibling()) {
          if (!is_bitmap(child) &&
              field(child, "Parent-Relationship").ends_with("Plan") == subqueries)
            pending.emplace_back(child, index);
        }
      }
    }
  }

  plan::Plan finish() && {
    if (!std::isfinite(plan_.cost)) throw Unreadable("the plan's cost is out of range");
    auto& nodes = plan_.nodes;
    // A write that returns nothing is said to have no rows.
    for (Node& node : nodes) {
      if (node.kind == Kind::write && !node.children.empty())
        node.rows = nodes[node.children.front()].rows;
    }
    share_out_costs(nodes, stated_);
    if (!scope_tables_.empty()) read_conditions();
    for (Node& node : nodes) node.rows_read = std::max(node.rows_read, node.rows);
    plan_.metadata = may_be_metadata_ &&
                     (reads_catalog_ ? !calls_busy_builtin(statement_) : is_one_constant_row());
    plan_.statements = 1;
    plan_.folds_case = true;
    return std::move(plan_);
  }

 private:
  // A view hides a call from the text, and inlining hides one from the plan, so both are read.
  bool is_one_constant_row() const {
    const auto constant = [](const Node& node) {
      return node.rows <= 1 && !node.table && node.kind != Kind::function;
    };
    const auto harmless = [](pugi::xml_node element) {
      for (const pugi::xml_node item : element.child("Output").children()) {
        if (!calls_only_harmless(item.child_value())) return false;
      }
      return calls_only_harmless(field(element, "One-Time-Filter"));
    };
    return std::ranges::all_of(plan_.nodes, constant) && calls_only_harmless(statement_) &&
           std::ranges::all_of(elements_, harmless);
  }

  std::size_t add_operator(pugi::xml_node element, std::optional<std::size_t> parent) {
    const std::size_t index = plan_.nodes.size();
    if (index == plan::max_operators)
      throw Unreadable(fmt::format("the plan is over the limit of {} operators", index));
    Node node = read_operator(element);
    const std::string_view strategy = field(element, "Strategy");
    Stated stated{.total_cost = amount(element, "Total-Cost"),
                  .role = parent ? role_of(element, elements_[*parent], node.not_in) : Role::input,
                  .blocks = node.name == "Sort" || node.name == "Hash" || strategy == "Hashed" ||
                            strategy == "Plain",
                  .replays = node.name == "Materialize",
                  .parallel = field(element, "Parallel-Aware") == "true",
                  .workers = amount(element, "Workers-Planned")};
    node.subquery = stated.role == Role::filter || stated.role == Role::compute;
    stated.replays &= !node.subquery;  // there the rereading is the subquery's cost
    node.parent = parent;
    // A loop keeps the order of its first input, so the result may be sorted before it is joined.
    const auto keeps_order = [&](const Node& above) {
      return (above.loops && above.children.empty()) || above.name == "Gather Merge" ||
             above.kind == Kind::top;
    };
    in_result_order_.push_back(!parent ||
                               (in_result_order_[*parent] && keeps_order(plan_.nodes[*parent])));
    node.orders_result = node.kind == Kind::sort && in_result_order_.back();
    if (parent) plan_.nodes[*parent].children.push_back(index);
    may_be_metadata_ &= may_be_metadata(element, node);
    reads_catalog_ |= node.table || field(element, "Function-Name").starts_with("pg_");
    if (node.table) scope_tables_.emplace(node.alias, *node.table);
    if (!node.alias.empty() && node.kind != Kind::write) sources_.emplace(node.alias, index);
    plan_.nodes.push_back(std::move(node));
    stated_.push_back(stated);
    elements_.push_back(element);
    return index;
  }

  void read_conditions() {
    const sql::Tokens tokens = lex(statement_).tokens;
    const auto columns_cast = columns_cast_in(tokens);
    const Scope scope{scope_tables_, columns_cast};
    const bool star = selects_star(tokens);
    for (std::size_t i = 0; i < plan_.nodes.size(); ++i) {
      Node& node = plan_.nodes[i];
      const auto read = [&](std::initializer_list<const char*> names, plan::Expression& terms) {
        for (const char* name : names)
          read_expression(field(elements_[i], name), scope, node.alias, terms);
      };
      node.under_star = star;
      read({"Index-Cond", "Recheck-Cond", "TID-Cond"}, node.key);
      read({"Hash-Cond", "Merge-Cond", "Join-Filter", "Filter"}, node.filter);
      const auto key = plan::conditions_of(node.key);
      const auto filter = plan::conditions_of(node.filter);
      if (node.kind == Kind::seek && std::ranges::all_of(key, [](const plan::Condition& each) {
            return each.comparison == "=" && each.constant && !each.wrapper && !each.alternative;
          })) {
        for (const plan::Condition& each : key) node.equality_key.push_back(each.column.name);
      }
      if (node.kind == Kind::join && !filter.empty() && filter.front().joins() &&
          filter.front().comparison == "=") {
        node.columns = {filter.front().column, *filter.front().other_column};
      }
      plan::Expression order;
      read_expression(elements_[i].child("Sort-Key").child_value("Item"), scope, "", order);
      if (!order.empty() && order.front().kind == plan::Term::Kind::column)
        node.columns = {order.front().column};
      note_correlation(i, node.key);
      note_correlation(i, node.filter);
    }
  }

  // The plan does not say that a loop hands values to its inner side, but that side names them.
  void note_correlation(std::size_t i, const plan::Expression& terms) {
    for (const plan::Term& term : terms) {
      const auto source = sources_.find(term.column.alias);
      if (source == sources_.end() || source->second >= i) continue;
      std::size_t common = i;
      while (common > source->second && plan_.nodes[common].parent)
        common = *plan_.nodes[common].parent;
      plan_.nodes[common].correlated = plan_.nodes[common].loops;
    }
  }

  std::string_view statement_;
  plan::Plan plan_;
  std::vector<Stated> stated_;
  std::vector<bool> in_result_order_;
  std::vector<pugi::xml_node> elements_;
  std::map<std::string, plan::Table> scope_tables_;
  std::map<std::string, std::size_t> sources_;  // operators by alias
  bool may_be_metadata_ = true;
  bool reads_catalog_ = false;
};

}  // namespace

plan::Plan read_explain(std::string xml, std::string_view statement) {
  pugi::xml_document document;
  if (const auto parsed = document.load_buffer_inplace(xml.data(), xml.size(), pugi::parse_escapes,
                                                       pugi::encoding_utf8);
      !parsed) {
    throw Unreadable(fmt::format("the plan is not whole XML ({})", parsed.description()));
  }
  // A rule can turn one statement into several, or into none.
  const pugi::xml_node root = document.child("explain");
  if (!root) throw Unreadable("the reply is not the output of EXPLAIN");
  plan::Plan plan;
  for (const pugi::xml_node query : root.children()) {
    if (query.child("Plan")) {
      Reader reader(statement);
      reader.add_tree(query.child("Plan"));
      plan.append(std::move(reader).finish());
    } else if (query.name() != std::string_view("Notify")) {
      throw Unreadable("a query has no plan");
    }
  }
  return plan;
}

}  // namespace costfence::engines::postgresql
