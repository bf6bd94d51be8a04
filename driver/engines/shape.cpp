#include "engines/shape.h"

#include <utility>

namespace costfence::engines {
namespace {

using sql::Kind;

bool is_literal(const sql::Tokens& tokens, std::size_t i) {
  return tokens.kind(i) == Kind::number || tokens.kind(i) == Kind::string;
}

// a = ? AND b = 5, to the end.
bool only_equalities(const sql::Tokens& tokens, sql::Range filter) {
  for (std::size_t i = filter.begin;; i += 3) {
    if (tokens.dotted_name(i).empty() || !tokens.is(i, '=')) return false;
    if (tokens.kind(i + 1) != Kind::marker && !is_literal(tokens, i + 1)) return false;
    if (i + 2 == filter.end) return true;
    if (!tokens.is(i + 2, "AND")) return false;
  }
}

bool has_marker(const sql::Tokens& tokens, sql::Range range) {
  for (std::size_t i = range.begin; i < range.end; ++i) {
    if (tokens.kind(i) == Kind::marker) return true;
  }
  return false;
}

// The table of a SELECT, UPDATE or DELETE that names one table and filters it by equalities.
std::optional<std::string> filtered_table(const sql::Tokens& tokens, sql::Range statement) {
  const std::size_t where = tokens.find_outermost(statement, {"WHERE"});
  if (where == statement.end || !only_equalities(tokens, {where + 1, statement.end})) return {};
  const bool update = tokens.is(statement.begin, "UPDATE");
  const sql::Range head{statement.begin + 1, where};
  const std::size_t from = tokens.find_outermost(head, {"FROM"});
  if (update ? from != where : from == where || has_marker(tokens, head)) return {};
  std::size_t i = update ? head.begin : from + 1;
  const auto name = tokens.dotted_name(i);
  if (tokens.is(i, "AS")) ++i;
  const bool alone = update ? tokens.is(i, "SET") || tokens.is(i + 1, "SET") : i + 1 >= where;
  if (name.empty() || !alone) return {};
  return name.back();
}

}  // namespace

bool is_ping(const sql::Tokens& tokens, sql::Range statement) {
  constexpr std::size_t max_tokens = 32;
  if (!tokens.is(statement.begin, "SELECT") || statement.end - statement.begin > max_tokens) {
    return false;
  }
  const auto items = tokens.split({statement.begin + 1, statement.end}, ',');
  return !items.empty() && std::ranges::all_of(items, [&](sql::Range item) {
    const bool aliased = item.end == item.begin + 3 && tokens.is(item.begin + 1, "AS") &&
                         tokens.is_name(item.begin + 2);
    return is_literal(tokens, item.begin) && (aliased || item.end == item.begin + 1);
  });
}

void read_shape(const sql::Tokens& tokens, sql::Range statement, Reading& reading) {
  if (tokens.contain({statement.begin + 1, statement.end},
                     {"SELECT", "JOIN", "TABLE", "EXEC", "EXECUTE"})) {
    return;
  }
  if (tokens.is(statement.begin, "INSERT")) {
    if (tokens.contain(statement, {"VALUES"})) reading.shape = Shape::plain_insert;
  } else if (tokens.is_any(statement.begin, {"SELECT", "UPDATE", "DELETE"})) {
    if (auto table = filtered_table(tokens, statement)) {
      reading.shape = Shape::key_filter;
      reading.filtered_table = std::move(*table);
    }
  }
}

bool is_sample(const sql::Tokens& tokens, const sql::Parameters& parameters) {
  constexpr double most_rows = 5;
  if (!tokens.is(0, "SELECT") || parameters.sets != 1) return false;
  std::size_t markers = 0;
  const auto number_at = [&](std::size_t i) -> std::optional<double> {
    if (tokens.kind(i) != Kind::marker) return parse_number(tokens.text(i));
    const sql::Values values =
        ++markers <= parameters.bound ? parameters.read(0, markers) : sql::Values{};
    return values.empty() ? std::nullopt : parse_number(values.back().data);
  };
  std::optional<double> rows;
  std::size_t i = 1;
  if (tokens.is(i, "TOP")) {
    rows = number_at(i + (tokens.is(i + 1, '(') ? 2 : 1));
    if (tokens.is(i + 1, '(') && !tokens.is(i + 3, ')')) return false;
    i = tokens.after(i + 1);
  }
  for (; !tokens.is(i, "FROM"); ++i) {
    const bool plain = tokens.is_name(i) || tokens.text(i).find_first_of(".,*`[]") == 0;
    if (!plain || tokens.is_any(i, {"DISTINCT", "PERCENT", "INTO", "CASE", "SELECT"})) return false;
  }
  // The table's name and an alias. Some quotes are tokens of their own to a lexer of another
  // dialect.
  std::size_t names = 0;
  bool after_dot = false;
  for (++i; i < tokens.size() && !tokens.is_any(i, {"LIMIT", "FETCH"}) && !tokens.is(i, ';'); ++i) {
    if (tokens.is_name(i)) {
      if (!std::exchange(after_dot, false) && !tokens.is(i, "AS")) ++names;
    } else if (tokens.is(i, '.')) {
      after_dot = true;
    } else if (tokens.text(i).find_first_not_of("`[]") != std::string_view::npos) {
      return false;
    }
  }
  if (tokens.is(i, "FETCH") && tokens.is(i + 4, "ONLY")) {  // FETCH FIRST 5 ROWS ONLY
    rows = number_at(i + 2);
    i += 5;
  }
  if (tokens.is(i, "LIMIT")) {
    rows = number_at(i + 1);
    i += 2;
    if (tokens.is(i, "OFFSET") && number_at(i + 1) == 0) i += 2;
  }
  return rows && *rows >= 0 && *rows <= most_rows && names <= 2 &&
         i + (tokens.is(i, ';') ? 1 : 0) == tokens.size();
}

bool selects_star(const sql::Tokens& tokens) {
  for (std::size_t i = 0; i < tokens.size(); i = tokens.after(i)) {
    if (tokens.is(i, '*') && (tokens.is(i + 1, ',') || tokens.is_any(i + 1, {"FROM", "INTO"})))
      return true;
  }
  return false;
}

}  // namespace costfence::engines
