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

// Whether one item of a list holds both a parameter and such a call. The planner works out what it
// can, so the value may decide what becomes of the call, or whether it is in the plan at all.
bool mixes_values_with_calls(const sql::Tokens& tokens, sql::Range list, CallTest may_be_costly) {
  bool marker = false;
  bool call = false;
  int depth = 0;
  for (std::size_t i = list.begin; i < list.end; ++i) {
    if (tokens.is(i, '(') || tokens.is(i, '[')) ++depth;
    if (tokens.is(i, ')') || tokens.is(i, ']')) --depth;
    if (tokens.is(i, ',') && depth == 0) marker = call = false;
    marker |= tokens.kind(i) == Kind::marker;
    call |= tokens.is_name(i) && tokens.is(i + 1, '(') && may_be_costly(tokens, i);
    if (marker && call) return true;
  }
  return false;
}

// The same for what an INSERT ... VALUES or an UPDATE stores.
bool stores_costly_values(const sql::Tokens& tokens, sql::Range statement, CallTest may_be_costly) {
  if (!tokens.is_any(statement.begin, {"INSERT", "UPDATE"}) || !tokens.has_marker(statement))
    return false;
  sql::Range rest = statement;
  if (const std::size_t rows = tokens.find_outermost(statement, {"VALUES"}); rows < statement.end) {
    for (rest.begin = rows + 1; tokens.is(rest.begin, '(');) {
      const std::size_t end = tokens.after(rest.begin);
      if (mixes_values_with_calls(tokens, {rest.begin + 1, end - 1}, may_be_costly)) return true;
      rest.begin = tokens.is(end, ',') ? end + 1 : end;
    }
  }
  // An UPDATE's filter is for filtered_table() to judge.
  if (tokens.is(statement.begin, "UPDATE")) rest.end = tokens.find_outermost(rest, {"WHERE"});
  if (const std::size_t set = tokens.find_outermost(rest, {"SET"}); set < rest.end)
    rest.begin = set + 1;
  return mixes_values_with_calls(tokens, rest, may_be_costly);
}

// Empty but for a SELECT, UPDATE or DELETE that names one table and filters it by equalities.
std::vector<std::string> filtered_table(const sql::Tokens& tokens, sql::Range statement) {
  const std::size_t where = tokens.find_outermost(statement, {"WHERE"});
  if (where == statement.end || !only_equalities(tokens, {where + 1, statement.end})) return {};
  const bool update = tokens.is(statement.begin, "UPDATE");
  const sql::Range head{statement.begin + 1, where};
  const std::size_t from = tokens.find_outermost(head, {"FROM"});
  if (update ? from != where : from == where || tokens.has_marker(head)) return {};
  std::size_t i = update ? head.begin : from + 1;
  auto name = tokens.dotted_name(i);
  if (tokens.is(i, "AS")) ++i;
  const bool alone = update ? tokens.is(i, "SET") || tokens.is(i + 1, "SET") : i + 1 >= where;
  if (!alone) return {};
  return name;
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

bool has_schema(const sql::Tokens& tokens, std::size_t i) { return tokens.is(i - 1, '.'); }

void read_shape(const sql::Tokens& tokens, sql::Range statement, CallTest may_be_costly,
                Reading& reading) {
  if (tokens.contain({statement.begin + 1, statement.end},
                     {"SELECT", "JOIN", "TABLE", "EXEC", "EXECUTE"}) ||
      stores_costly_values(tokens, statement, may_be_costly)) {
    return;
  }
  if (tokens.is(statement.begin, "INSERT")) {
    if (tokens.contain(statement, {"VALUES"})) reading.shape = Shape::plain_insert;
  } else if (tokens.is_any(statement.begin, {"SELECT", "UPDATE", "DELETE"})) {
    reading.filtered_table = filtered_table(tokens, statement);
    if (!reading.filtered_table.empty()) reading.shape = Shape::key_filter;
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
