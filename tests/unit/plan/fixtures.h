// Small plans, one for each finding, over tables and columns of any name.
#pragma once

#include <utility>

#include "plan/findings.h"

namespace costfence::plan::fixtures {

inline Expression term(Term::Kind kind, std::string text,
                       const std::vector<Expression>& operands = {}) {
  Expression terms{{kind, std::move(text)}};
  for (const Expression& operand : operands) {
    const std::size_t offset = terms.size();
    for (Term each : operand) {
      each.end += offset;
      terms.push_back(std::move(each));
    }
  }
  terms.front().end = terms.size();
  return terms;
}

inline Expression of(Column column) { return {{Term::Kind::column, "", std::move(column), 1}}; }
inline Expression value(std::string text) { return term(Term::Kind::constant, std::move(text)); }
inline Expression call(std::string name, const std::vector<Expression>& arguments) {
  return term(Term::Kind::function, std::move(name), arguments);
}
inline Expression compare(const Expression& left, std::string sign, const Expression& right) {
  return term(Term::Kind::comparison, std::move(sign), {left, right});
}
inline Expression either(const Expression& a, const Expression& b) {
  return term(Term::Kind::any, "", {a, b});
}
inline Expression both(const Expression& a, const Expression& b) {
  return term(Term::Kind::all, "", {a, b});
}

// One statement. Each node names its parent and its own cost.
inline Plan statement(std::vector<Node> nodes) {
  for (std::size_t i = 1; i < nodes.size(); ++i) nodes[*nodes[i].parent].children.push_back(i);
  for (std::size_t i = nodes.size(); i-- > 0;) {
    Node& node = nodes[i];
    node.subtree_cost += node.own_cost;
    node.full_cost = std::max(node.full_cost, node.own_cost);
    if (node.parent) nodes[*node.parent].subtree_cost += node.subtree_cost;
  }
  const double cost = nodes.front().subtree_cost;
  return {.nodes = std::move(nodes), .statements = 1, .cost = cost};
}

inline Node scan(Table table, std::optional<std::size_t> parent, Expression filter = {},
                 double rows_read = 2e7, double cost = 400) {
  const bool filters = !filter.empty();
  return {.kind = Kind::scan,
          .name = "Scan",
          .table = std::move(table),
          .parent = parent,
          .rows = filters ? rows_read / 100 : rows_read,
          .rows_read = rows_read,
          .table_rows = rows_read,
          .own_cost = cost,
          .filters = filters,
          .filter = std::move(filter)};
}

enum class Catalog : std::uint8_t { unknown, indexed, not_indexed, no_index, partitioned };
inline constexpr Catalog catalogs[] = {Catalog::unknown, Catalog::indexed, Catalog::not_indexed,
                                       Catalog::no_index, Catalog::partitioned};
inline constexpr int finding_kinds = static_cast<int>(FindingKind::lucky_top) + 1;
inline constexpr double limit = 50;

struct Shop {
  std::string suffix;  // of every name
  Table orders{"shop", "dbo" + suffix, "orders" + suffix};
  Table accounts{"shop", "dbo" + suffix, "accounts" + suffix};
  Column day{orders, "", "day" + suffix};
  Column buyer{orders, "", "buyer" + suffix};
  Column seller{orders, "", "seller" + suffix};
  Column account{accounts, "", "id" + suffix};

  // What is known of `day`. The foreign key has `key_columns` columns.
  FactSource facts(Catalog catalog, std::size_t key_columns = 1) const {
    if (catalog == Catalog::unknown) return {};
    auto known = std::make_shared<TableFacts>();
    if (catalog != Catalog::no_index) {
      known->indexes = {{"key", {"id" + suffix}},
                        {"second", {buyer.name, day.name}},
                        {"some", {day.name}, false, true}};
      known->foreign_keys = {{"bought" + suffix, std::vector(key_columns, buyer.name), accounts,
                              std::vector(key_columns, account.name)}};
    }
    if (catalog == Catalog::indexed) known->indexes.push_back({"by_day", {day.name}});
    if (catalog == Catalog::partitioned) known->partition_columns = {day.name};
    return [known, table = orders](const Table& asked) { return asked == table ? known : nullptr; };
  }

  Plan filtered(Expression filter) const {
    return statement({scan(orders, {}, std::move(filter))});
  }

  Plan loop(Expression condition) const {
    return statement({{.kind = Kind::join,
                       .rows = 8e7,
                       .own_cost = 900,
                       .filter = std::move(condition),
                       .loops = true},
                      scan(accounts, 0, {}, 4, 0.01),
                      scan(orders, 0)});
  }

  Plan with(FindingKind kind) const {
    using enum FindingKind;
    const Expression today = compare(of(day), "=", value("20260309"));
    const Expression bought = compare(of(buyer), "=", of(account));
    Node read = scan(orders, 0);
    switch (kind) {
      case cross_join:
        return loop({});
      case or_join:
        return loop(either(bought, compare(of(seller), "=", of(account))));
      case repeated_subquery:
        return statement(
            {{.kind = Kind::join, .rows = 5000, .own_cost = 1, .loops = true, .correlated = true},
             scan(accounts, 0, {}, 5000, 2),
             {.kind = Kind::aggregate, .parent = 0, .rows = 1, .executions = 5000},
             {.kind = Kind::seek,
              .table = orders,
              .parent = 2,
              .rows = 4000,
              .executions = 5000,
              .own_cost = 400,
              .key = bought}});
      case implicit_conversion:
        return filtered(
            compare(term(Term::Kind::conversion, "nvarchar", {of(day)}), "=", value("x")));
      case function_on_column:
        return filtered(compare(call("YEAR", {of(day)}), "=", value("2026")));
      case leading_wildcard:
        return filtered(compare(of(day), "LIKE", value("%x")));
      case mass_write:
        return statement(
            {{.kind = Kind::write, .table = orders, .rows = 2e7, .own_cost = 900}, read});
      case no_partition_filter:
        read.parent = {};
        read.all_partitions = true;
        return statement({read});
      case unindexed_filter:
        return filtered(today);
      case unfiltered_scan:
        return filtered({});
      case large_sort:
        return statement(
            {{.kind = Kind::sort, .rows = 2e7, .own_cost = 900, .columns = {day}}, read});
      case wide_select:
        return statement({{.kind = Kind::join, .rows = 9e4, .loops = true, .correlated = true},
                          {.kind = Kind::seek,
                           .table = orders,
                           .parent = 0,
                           .rows = 9e4,
                           .own_cost = 1,
                           .key = today},
                          {.kind = Kind::lookup,
                           .table = orders,
                           .parent = 0,
                           .rows = 1,
                           .executions = 9e4,
                           .own_cost = 300,
                           .under_star = true}});
      case lucky_top:
        read = scan(orders, 0, today, 2e7, 0.01);
        read.rows = 10;
        read.full_cost = 400;
        return statement({{.kind = Kind::top, .rows = 10}, read});
    }
    return {};
  }
};

}  // namespace costfence::plan::fixtures
