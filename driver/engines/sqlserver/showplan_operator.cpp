#include "engines/sqlserver/showplan_operator.h"

#include <string_view>
#include <utility>

#include "engines/sqlserver/showplan_expression.h"
#include "support/text.h"

namespace costfence::engines::sqlserver {
namespace {

using plan::Kind;

// By the name of the element that holds an operator's details.
constexpr std::pair<std::string_view, Kind> kinds[] = {
    {"IndexScan", Kind::scan},
    {"TableScan", Kind::scan},
    {"XcsScan", Kind::scan},
    {"ConstantScan", Kind::constants},
    {"TableValuedFunction", Kind::function},
    {"RemoteQuery", Kind::remote},
    {"RemoteScan", Kind::remote},
    {"RemoteRange", Kind::remote},
    {"RemoteFetch", Kind::remote},
    {"RemoteModify", Kind::remote},
    {"ExternalSelect", Kind::remote},
    {"Put", Kind::remote},
    {"Update", Kind::write},
    {"SimpleUpdate", Kind::write},
    {"ScalarInsert", Kind::write},
    {"CreateIndex", Kind::write},
    {"Insert", Kind::write},
    {"Delete", Kind::write},
    {"NestedLoops", Kind::join},
    {"Merge", Kind::join},
    {"Hash", Kind::join},
    {"AdaptiveJoin", Kind::join},
    {"Join", Kind::join},
    {"StreamAggregate", Kind::aggregate},
    {"WindowAggregate", Kind::window},
    {"SequenceProject", Kind::window},
    {"Segment", Kind::window},
    {"GbAgg", Kind::aggregate},
    {"Sort", Kind::sort},
    {"TopSort", Kind::sort},
    {"Top", Kind::top},
    {"Spool", Kind::spool},
    {"RowCountSpool", Kind::spool},
    {"WindowSpool", Kind::spool},
    {"Assert", Kind::check},
    {"ForeignKeyReferencesCheck", Kind::check},
};

bool is(pugi::xml_node element, std::string_view name) { return element.name() == name; }

pugi::xml_node only_child(pugi::xml_node element) {
  return element.first_child() == element.last_child() ? element.first_child() : pugi::xml_node();
}

Kind kind_of(pugi::xml_node details, std::string_view logical) {
  Kind kind = Kind::other;
  for (const auto& [name, listed] : kinds) {
    if (is(details, name)) kind = listed;
  }
  if (kind == Kind::scan) {
    if (details.attribute("Lookup").as_bool() || logical == "RID Lookup") return Kind::lookup;
    if (logical.ends_with("Seek")) return Kind::seek;
  }
  if (kind == Kind::join && !logical.ends_with("Join")) {
    return logical == "Concatenation" ? Kind::other : Kind::aggregate;
  }
  // A referencing table with no index on its foreign key is scanned.
  if (details.attribute("NoMatchingIndexCount").as_int() > 0) return Kind::scan;
  return kind;
}

bool is_absent_or_constant(pugi::xml_node expression) {
  if (!expression) return true;
  pugi::xml_node value = expression.child("ScalarOperator");
  while (is(value, "ScalarOperator") || is(value, "Convert")) value = value.last_child();
  return is(value, "Const");
}

bool filters(pugi::xml_node details, Kind kind) {
  if (kind == Kind::top) {  // a count that is not known yet is only guessed at
    return !is_absent_or_constant(details.child("TopExpression")) ||
           !is_absent_or_constant(details.child("OffsetExpression")) ||
           details.attribute("WithTies").as_bool();
  }
  if (kind == Kind::check || details.attribute("StartupExpression").as_bool()) return false;
  return kind == Kind::aggregate || details.child("Predicate") || details.child("Residual") ||
         details.child("ProbeResidual");
}

std::vector<std::string> read_equality_key(pugi::xml_node details) {
  // A seek lists its ranges; a one-operator write has just one. Before 2008 there is no SeekKeys.
  pugi::xml_node range = only_child(details.child("SeekPredicates"));
  if (!range) range = details.child("SeekPredicateNew");
  if (!range) range = details.child("SeekPredicate");
  if (is(range, "SeekPredicateNew")) range = only_child(range);
  const pugi::xml_node prefix = only_child(range);
  if (!is(prefix, "Prefix") || prefix.attribute("ScanType").value() != std::string_view("EQ")) {
    return {};
  }
  std::vector<std::string> columns;
  for (const pugi::xml_node column : prefix.child("RangeColumns").children("ColumnReference")) {
    columns.emplace_back(column.attribute("Column").value());
  }
  return columns;
}

}  // namespace

std::optional<double> read_amount(pugi::xml_node element, const char* attribute) {
  const auto amount = parse_number(trim(element.attribute(attribute).value()));
  return amount && *amount >= 0 ? amount : std::nullopt;
}

bool is_recursion(pugi::xml_node relop) { return details_of(relop).attribute("Stack").as_bool(); }

plan::Node read_operator(pugi::xml_node relop) {
  const auto amount = [&](const char* name) { return read_amount(relop, name).value_or(0); };
  const pugi::xml_node details = details_of(relop);
  const std::string_view logical = relop.attribute("LogicalOp").value();

  plan::Node node;
  node.kind = kind_of(details, logical);
  // SSMS shows a key lookup by that name; the XML calls it a seek.
  node.name = node.kind == Kind::lookup && logical != "RID Lookup"
                  ? "Key Lookup"
                  : relop.attribute("PhysicalOp").value();
  if (const pugi::xml_node object = details.child("Object"); object.attribute("Table")) {
    node.table = read_table_name(object);
    node.alias = read_name(object, "Alias");
    node.index = read_name(object, "Index");
  }
  node.loops = is(details, "NestedLoops");
  node.correlated = !details.child("OuterReferences").empty();
  node.not_in = node.loops && logical == "Left Anti Semi Join" && !node.correlated;
  node.all_partitions = node.kind == Kind::scan && relop.attribute("Partitioned").as_bool() &&
                        !details.child("SeekPredicates");
  node.filters = filters(details, node.kind);
  node.stops_at_match = is(details, "NestedLoops") && logical.ends_with("Semi Join");
  node.row_goal = !relop.attribute("EstimateRowsWithoutRowGoal").empty();
  if (node.kind == Kind::seek || node.kind == Kind::write) {
    node.equality_key = read_equality_key(details);
  }

  node.rows = amount("EstimateRows");
  node.table_rows = amount("TableCardinality");
  node.row_bytes = amount("AvgRowSize");
  const double unstated_rows_read = node.kind == Kind::scan
                                        ? read_amount(relop, "TableCardinality").value_or(node.rows)
                                        : node.rows;
  node.rows_read = read_amount(relop, "EstimatedRowsRead").value_or(unstated_rows_read);
  node.executions = 1 + amount("EstimateRebinds") + amount("EstimateRewinds");
  node.subtree_cost = amount("EstimatedTotalSubtreeCost");
  // The optimizer takes pages that were read once to be in memory for later executions.
  node.full_cost = amount("EstimateIO") + amount("EstimateCPU") * node.executions;
  return node;
}

}  // namespace costfence::engines::sqlserver
