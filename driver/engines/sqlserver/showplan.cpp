#include "engines/sqlserver/showplan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <pugixml.hpp>
#include <string_view>
#include <utility>

#include "engines/shape.h"
#include "engines/sqlserver/lexer.h"
#include "engines/sqlserver/showplan_expression.h"
#include "engines/sqlserver/showplan_operator.h"
#include "engines/sqlserver/showplan_statement.h"

namespace costfence::engines::sqlserver {
namespace {

using plan::Kind;
using plan::Node;
using plan::Unreadable;

// Costs are printed to six digits, so a difference this small is rounding, not a row goal.
constexpr double rounding = 1e-4;

bool is_catalog(const Node& node) {
  if (!node.table) return false;
  if (node.table->schema == "sys") return true;
  // System views read the server's state through functions that have no schema. So do
  // GENERATE_SERIES, STRING_SPLIT and OPENJSON, which is why the names are checked.
  const std::string& name = node.table->name;
  return node.kind == Kind::function && node.table->schema.empty() &&
         (name.starts_with("SYS") || name.starts_with("DM_") || name.ends_with("PROP") ||
          name == "ALUCOUNT");
}

bool reads_only_catalogs_or_one_row(const std::vector<Node>& nodes) {
  std::vector<bool> from_catalog(nodes.size());
  for (std::size_t i = nodes.size(); i-- > 0;) {
    const Node& node = nodes[i];
    if (node.kind == Kind::write || node.kind == Kind::remote) return false;
    if (node.table || node.kind == Kind::scan || node.kind == Kind::seek ||
        node.kind == Kind::function) {
      if (!is_catalog(node)) return false;
      from_catalog[i] = true;
    }
    if (from_catalog[i]) {
      if (node.parent) from_catalog[*node.parent] = true;
    } else if (node.rows > 1 &&
               (!node.parent || node.kind == Kind::join || node.kind == Kind::aggregate ||
                nodes[*node.parent].kind == Kind::aggregate)) {
      return false;  // a list of constants may filter a catalog, but not make rows of its own
    }
  }
  return true;
}

void share_out_costs(std::vector<Node>& nodes) {
  for (Node& node : nodes) {
    double own = node.subtree_cost;
    for (const std::size_t child : node.children) own -= nodes[child].subtree_cost;
    node.own_cost = std::max(own, 0.0);
    if (node.full_cost <= node.own_cost + node.subtree_cost * rounding) {
      node.full_cost = node.own_cost;
    }
  }
}

plan::MissingIndex read_missing_index(pugi::xml_node element) {
  plan::MissingIndex index{.table = read_table_name(element),
                           .saving = read_amount(element.parent(), "Impact").value_or(0) / 100};
  for (const pugi::xml_node group : element.children("ColumnGroup")) {
    auto& columns = group.attribute("Usage").value() == std::string_view("INCLUDE") ? index.included
                                                                                    : index.keys;
    for (const pugi::xml_node column : group.children())
      columns.push_back(read_name(column, "Name"));
  }
  return index;
}

// Visits every element in document order, so that no plan is missed wherever it is nested.
class Reader : public pugi::xml_tree_walker {
 public:
  bool for_each(pugi::xml_node& element) override {
    while (!open_.empty() && open_.back().depth >= depth()) open_.pop_back();
    const std::string_view name = element.name();
    if (name == "RelOp") {
      add_operator(element);
    } else if (name == "QueryPlan") {
      if (!element.child("RelOp")) throw Unreadable("a QueryPlan has no operator");
      finish_conditions();
      const std::string_view text = element.parent().attribute("StatementText").value();
      selects_star_ = text.find('*') != std::string_view::npos && selects_star(lex(text).tokens);
    } else if (name == "MissingIndex") {
      plan_.missing_indexes.push_back(read_missing_index(element));
    } else if (name == "UserDefinedFunction") {
      const std::string_view function = element.attribute("FunctionName").value();
      may_be_metadata_ &= function.find("[sys].") != std::string_view::npos;
    } else if (name.starts_with("Stmt") ||
               element.parent().name() == std::string_view("Statements")) {
      add_statement(element);
    }
    return true;
  }

  plan::Plan finish() && {
    if (!saw_statement_) throw Unreadable("the plan holds no statement");
    if (!std::isfinite(plan_.cost)) throw Unreadable("the plan's cost is out of range");
    finish_conditions();
    share_out_costs(plan_.nodes);
    plan_.metadata = may_be_metadata_ && plan_.statements > 0 && !plan_.unpriced &&
                     reads_only_catalogs_or_one_row(plan_.nodes);
    return std::move(plan_);
  }

 private:
  void add_statement(pugi::xml_node element) {
    saw_statement_ = true;
    ShownStatement statement = read_statement(element);
    if (statement.work != Work::none) ++plan_.statements;
    if (statement.work == Work::definition) may_be_metadata_ = false;
    if (!plan_.unpriced) plan_.unpriced = std::move(statement.unpriced);
    plan_.changes_database |= element.name() == std::string_view("StmtUseDb");
  }

  void add_operator(pugi::xml_node element) {
    const std::size_t index = plan_.nodes.size();
    if (index == plan::max_operators) {
      throw Unreadable(fmt::format("the plan is over the limit of {} operators", index));
    }
    Node node = read_operator(element);
    if (element.parent().name() == std::string_view("QueryPlan")) {
      const auto cost = read_amount(element, "EstimatedTotalSubtreeCost");
      if (!cost) throw Unreadable("a root operator's cost is missing, negative or not a number");
      plan_.cost += *cost;
    } else if (open_.empty()) {
      throw Unreadable("an operator stands outside any QueryPlan");
    } else {
      node.parent = open_.back().index;
      plan_.nodes[*node.parent].children.push_back(index);
    }
    if (is_recursion(element)) may_be_metadata_ = false;
    node.under_star = selects_star_;
    plan_.nodes.push_back(std::move(node));
    open_.push_back({index, depth()});
    const pugi::xml_node details = details_of(element);
    unfinished_.emplace_back(index, details);
    if (details.name() != std::string_view("ComputeScalar")) return;
    for (const pugi::xml_node value : details.child("DefinedValues").children()) {
      if (const pugi::xml_node definition = value.child("ScalarOperator")) {
        definitions_.emplace(value.first_child().attribute("Column").value(), definition);
      }
    }
  }

  // A condition may use what an operator further down computes, so this waits for the plan's end.
  void finish_conditions() {
    for (const auto& [index, details] : std::exchange(unfinished_, {})) {
      read_conditions(details, definitions_, plan_.nodes[index]);
    }
    definitions_ = {};
  }

  struct OpenOperator {
    std::size_t index;
    int depth;
  };

  plan::Plan plan_;
  std::vector<OpenOperator> open_;  // those that enclose the current element
  std::vector<std::pair<std::size_t, pugi::xml_node>> unfinished_;
  Definitions definitions_;
  bool selects_star_ = false;
  bool saw_statement_ = false;
  bool may_be_metadata_ = true;
};

}  // namespace

plan::Plan read_showplan(std::string bytes) {
  if (bytes.size() > max_showplan_bytes) {
    throw Unreadable(fmt::format("the plan is over the limit of {} MB", max_showplan_bytes >> 20));
  }
  pugi::xml_document document;
  const pugi::xml_parse_result parsed =
      document.load_buffer_inplace(bytes.data(), bytes.size(), pugi::parse_escapes);
  if (!parsed) {
    throw Unreadable(fmt::format("the plan is not whole XML ({} at offset {})",
                                 parsed.description(), parsed.offset));
  }
  pugi::xml_node root = document.document_element();
  if (root.name() != std::string_view("ShowPlanXML") || root.next_sibling()) {
    throw Unreadable("the XML is not one ShowPlanXML document");
  }
  Reader reader;
  root.traverse(reader);
  return std::move(reader).finish();
}

}  // namespace costfence::engines::sqlserver
