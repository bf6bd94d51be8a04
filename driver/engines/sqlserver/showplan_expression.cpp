#include "engines/sqlserver/showplan_expression.h"

#include <algorithm>

#include "engines/sqlserver/lexer.h"
#include "support/text.h"

namespace costfence::engines::sqlserver {
namespace {

using plan::Term;
using Kind = Term::Kind;

bool is(pugi::xml_node element, std::string_view name) { return element.name() == name; }

plan::Column read_column(pugi::xml_node reference) {
  return {read_table_name(reference), read_name(reference, "Alias"),
          reference.attribute("Column").value()};
}

std::string comparison_sign(std::string_view code) {
  constexpr std::pair<std::string_view, std::string_view> signs[] = {
      {"EQ", "="}, {"NE", "<>"}, {"LT", "<"}, {"LE", "<="}, {"GT", ">"}, {"GE", ">="}};
  const auto* const found =
      std::ranges::find(signs, code, [](const auto& sign) { return sign.first; });
  return std::string(found != std::end(signs) ? found->second : code);
}

// From N'text', (5) or 'text'.
std::string constant_value(std::string_view shown) {
  if (shown.ends_with('\'')) return string_value(shown);
  if (shown.starts_with('(') && shown.ends_with(')')) shown = shown.substr(1, shown.size() - 2);
  if (shown.ends_with('.')) shown.remove_suffix(1);
  return std::string(shown);
}

class Builder {
 public:
  Builder(const Definitions& definitions, plan::Expression& terms)
      : definitions_(definitions), terms_(terms) {}

  // Adds a ScalarOperator or a ColumnReference.
  void add(pugi::xml_node element) {
    if (!element) return;  // as a Step, it would close a term that was never opened
    shown_ = element.attribute("ScalarString").value();
    std::vector<Step> pending{{element}};
    for (std::size_t visits = 0; !pending.empty(); ++visits) {
      const Step step = pending.back();
      pending.pop_back();
      if (!step.element) {
        close(step.term);
      } else if (terms_.size() < plan::max_terms && visits < 16 * plan::max_terms) {
        visit(step.element, pending);
      }
    }
  }

  std::size_t open(Kind kind, std::string text = {}, plan::Column column = {}) {
    terms_.push_back({kind, std::move(text), std::move(column), terms_.size() + 1});
    return terms_.size() - 1;
  }
  void close(std::size_t term) { terms_[term].end = terms_.size(); }

 private:
  // An element to visit, or else a term to close.
  struct Step {
    pugi::xml_node element;
    std::size_t term = 0;
  };

  void visit(pugi::xml_node element, std::vector<Step>& pending) {
    if (is(element, "ColumnReference")) return visit_column(element, pending);
    if (is(element, "Const")) {
      open(Kind::constant, constant_value(element.attribute("ConstValue").value()));
      return;
    }
    if (const auto term = term_for(element)) {
      pending.push_back({{}, open(term->kind, term->text)});
      // The optimizer's own bitmap filter is no condition of the agent's.
      if (term->text == "PROBE") return;
    }
    for (pugi::xml_node child = element.last_child(); child; child = child.previous_sibling()) {
      if (!is(child, "Style")) pending.push_back({child});
    }
  }

  void visit_column(pugi::xml_node reference, std::vector<Step>& pending) {
    const std::string_view name = reference.attribute("Column").value();
    if (reference.attribute("Table")) {
      open(Kind::column, {}, read_column(reference));
    } else if (const auto defined = definitions_.find(name); defined != definitions_.end()) {
      pending.push_back({defined->second});
    } else if (const pugi::xml_node constant = reference.child("ScalarOperator")) {
      pending.push_back({constant});
    } else {
      open(Kind::other, std::string(name));
    }
  }

  // None for an element that only holds others.
  std::optional<Term> term_for(pugi::xml_node element) const {
    const auto attribute = [&](const char* name) {
      return std::string(element.attribute(name).value());
    };
    if (is(element, "Compare"))
      return Term{Kind::comparison, comparison_sign(attribute("CompareOp"))};
    if (is(element, "Arithmetic")) return Term{Kind::arithmetic};
    if (is(element, "IF")) return Term{Kind::other, "CASE"};
    if (is(element, "Aggregate") || is(element, "Subquery")) return Term{Kind::other};
    if (is(element, "UserDefinedFunction")) {
      const std::string name = attribute("FunctionName");
      std::size_t start = 0;
      const auto parts = lex(name).tokens.dotted_name(start);
      return Term{Kind::function, parts.empty() ? name : parts.back()};
    }
    if (is(element, "Convert")) {
      return Term{element.attribute("Implicit").as_bool() ? Kind::conversion : Kind::cast,
                  attribute("DataType")};
    }
    if (is(element, "Logical")) {
      const std::string operation = attribute("Operation");
      if (operation == "AND" || operation == "OR")
        return Term{operation == "AND" ? Kind::all : Kind::any};
      if (operation.ends_with("NULL"))
        return Term{Kind::comparison, operation == "IS NULL" ? "IS" : "IS NOT"};
      return Term{Kind::other};
    }
    if (!is(element, "Intrinsic")) return std::nullopt;
    const std::string name = upper(attribute("FunctionName"));
    if (name == "LIKE") return Term{Kind::comparison, name};
    return Term{Kind::function, name == "DATEPART" ? date_part(element) : name};
  }

  // YEAR(d) is shown as datepart(year,d), with a code in place of the word.
  std::string date_part(pugi::xml_node call) const {
    const std::string_view code = call.first_child().child("Const").attribute("ConstValue").value();
    if (code == "(0)") return "YEAR";
    if (code == "(2)" && shown_.find("datepart(month,") != std::string_view::npos) return "MONTH";
    if (code == "(4)" && shown_.find("datepart(day,") != std::string_view::npos) return "DAY";
    return "DATEPART";
  }

  const Definitions& definitions_;
  plan::Expression& terms_;
  std::string_view shown_;
};

// Prefix, StartRange and EndRange each pair columns with values.
void read_range(pugi::xml_node range, Builder& key) {
  pugi::xml_node value = range.child("RangeExpressions").first_child();
  for (const pugi::xml_node column : range.child("RangeColumns").children()) {
    const std::size_t comparison =
        key.open(Kind::comparison, comparison_sign(range.attribute("ScanType").value()));
    key.add(column);
    if (value) key.add(value);
    key.close(comparison);
    value = value.next_sibling();
  }
}

// A seek that leaves no partition out starts at the constant 1 and ends at another.
bool spans_all_partitions(pugi::xml_node keys) {
  const auto bound = [&](const char* end) -> std::string_view {
    const pugi::xml_node range = keys.child(end);
    if (!std::string_view(range.child("RangeColumns").first_child().attribute("Column").value())
             .starts_with("PtnId"))
      return {};
    return range.child("RangeExpressions")
        .first_child()
        .child("Const")
        .attribute("ConstValue")
        .value();
  };
  return bound("StartRange") == "(1)" && !bound("EndRange").empty() && bound("EndRange") != "(1)";
}

// `first` and its siblings each seek one range.
void read_seek(pugi::xml_node first, const Definitions& definitions, plan::Node& node) {
  Builder key(definitions, node.key);
  const std::size_t alternatives = key.open(Kind::any);
  for (pugi::xml_node predicate = first; predicate && node.key.size() < plan::max_terms;
       predicate = predicate.next_sibling(first.name())) {
    const std::size_t one = key.open(Kind::all);
    for (const pugi::xml_node part : predicate.children()) {
      read_range(part, key);  // before SQL Server 2008, there is no SeekKeys around them
      for (const pugi::xml_node range : part.children()) read_range(range, key);
      node.all_partitions |= spans_all_partitions(part);
    }
    key.close(one);
  }
  key.close(alternatives);
}

// A join on a = x OR a = y becomes one seek on ranges that a Merge Interval gathers from x and y.
void read_merged_ranges(pugi::xml_node details, plan::Node& node) {
  constexpr std::size_t max_elements = 2000;
  std::vector<plan::Column> sources;
  std::size_t elements = 0;
  details.find_node([&](pugi::xml_node element) {
    if (is(element, "ColumnReference") && element.attribute("Table") &&
        is(element.parent(), "Identifier")) {
      if (auto column = read_column(element); std::ranges::find(sources, column) == sources.end()) {
        sources.push_back(std::move(column));
      }
    }
    return ++elements > max_elements;
  });
  if (sources.size() < 2) return;
  const Definitions none;
  Builder filter(none, node.filter);
  const std::size_t any = filter.open(Kind::any);
  for (plan::Column& source : sources) {
    const std::size_t comparison = filter.open(Kind::comparison, "=");
    filter.open(Kind::column, {}, std::move(source));
    filter.open(Kind::column);  // whichever the seek is on
    filter.close(comparison);
  }
  filter.close(any);
}

}  // namespace

std::string read_name(pugi::xml_node element, const char* attribute) {
  const std::string_view name = element.attribute(attribute).value();
  return name.starts_with('[') && name.ends_with(']') ? unenclose(name) : std::string(name);
}

plan::Table read_table_name(pugi::xml_node element) {
  return {read_name(element, "Database"), read_name(element, "Schema"),
          read_name(element, "Table")};
}

void read_conditions(pugi::xml_node details, const Definitions& definitions, plan::Node& node) {
  if (node.name == "Merge Interval") return read_merged_ranges(details, node);
  for (const pugi::xml_node part : details.children()) {
    if (is(part, "Predicate") || is(part, "Residual") || is(part, "ProbeResidual")) {
      Builder(definitions, node.filter).add(part.child("ScalarOperator"));
    } else if (is(part, "SeekPredicates") || is(part, "SeekPredicateNew")) {
      read_seek(is(part, "SeekPredicates") ? part.first_child() : part, definitions, node);
    } else if (is(part, "OrderBy")) {
      node.columns.push_back(read_column(part.first_child().child("ColumnReference")));
    } else if (std::string_view name = part.name();
               name.starts_with("HashKeys") || name.ends_with("SideJoinColumns")) {
      if (part.first_child()) node.columns.push_back(read_column(part.first_child()));
    }
  }
}

}  // namespace costfence::engines::sqlserver
