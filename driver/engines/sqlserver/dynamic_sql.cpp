#include "engines/sqlserver/dynamic_sql.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "engines/sqlserver/statements.h"

namespace costfence::engines::sqlserver {
namespace {

using sql::Kind;
using sql::Range;

// 'a' + N'b'. Without the N, the server turns some letters beyond ASCII into quotes.
std::optional<std::string> constant_text(const sql::Tokens& tokens, Range expression) {
  std::string text;
  for (const Range part : tokens.split(expression, '+')) {
    const std::string_view token = tokens.text(part.begin);
    if (part.end != part.begin + 1 || tokens.kind(part.begin) != Kind::string ||
        (token.front() == '\'' && !std::ranges::all_of(token, is_ascii))) {
      return std::nullopt;
    }
    text += string_value(token);
  }
  return text;
}

std::optional<std::string> literal_in(const sql::Tokens& tokens, Range value) {
  const std::size_t i = value.begin + (tokens.is(value.begin, '-') ? 1 : 0);
  const bool literal =
      tokens.kind(i) == Kind::number || tokens.kind(i) == Kind::string || tokens.is(i, "NULL");
  if (!literal || i + 1 != value.end) return std::nullopt;
  return std::string(tokens.text(value));
}

// Moves `i` past a type such as dbo.ids, double precision or decimal(9, 2).
bool skip_type(const sql::Tokens& tokens, std::size_t& i) {
  if (tokens.dotted_name(i).empty()) return false;
  while (tokens.is_any(i, {"PRECISION", "VARYING", "CHAR", "CHARACTER"})) ++i;
  if (!tokens.is(i, '(')) return true;
  const Range size{i, tokens.after(i)};
  i = size.end;
  return !may_hide_work(tokens, size);
}

// From "@a int, @b varchar(5) OUTPUT". The server puts this text in parentheses before the
// statement, so one that closes them, or comments the last one out, could bring its own statement.
std::optional<std::vector<DynamicParameter>> read_declarations(std::string_view text) {
  const std::string enclosed = fmt::format("({})", text);
  const Lexed lexed = lex(enclosed);
  const sql::Tokens& tokens = lexed.tokens;
  const std::size_t close = tokens.after(0) - 1;
  if (lexed.unterminated || lexed.vendor_escape || tokens.offset(close) + 1 != enclosed.size()) {
    return std::nullopt;
  }
  std::vector<DynamicParameter> parameters;
  for (const Range declaration : tokens.split({1, close}, ',')) {
    const std::size_t type = declaration.begin + (tokens.is(declaration.begin + 1, "AS") ? 2 : 1);
    std::size_t end = type;
    if (tokens.kind(declaration.begin) != Kind::variable || !skip_type(tokens, end) ||
        may_hide_work(tokens, {end, declaration.end})) {
      return std::nullopt;
    }
    parameters.push_back(
        {std::string(tokens.text(declaration.begin)), std::string(tokens.text(Range{type, end}))});
  }
  return parameters;
}

// Whether the variable at `i` stands where only its value is wanted.
bool is_only_read(const sql::Tokens& tokens, std::size_t i) {
  const bool before_equals =
      tokens.is(i + 1, '=') ||
      (tokens.kind(i + 1) == Kind::symbol && !tokens.is(i + 1, ')') && tokens.is(i + 2, '='));
  if (before_equals) {
    return tokens.is(i - 1, '(') ||
           tokens.is_any(i - 1, {"WHERE", "AND", "OR", "ON", "WHEN", "NOT"});
  }
  return !tokens.is_any(i + 1, {"OUTPUT", "OUT"}) && !tokens.is(i - 1, "INTO");
}

}  // namespace

std::optional<DynamicSql> read_dynamic_sql(const sql::Tokens& tokens, const Call& call) {
  if (!call.well_formed || call.arguments.empty()) return std::nullopt;
  // sp_executesql takes its first two arguments by position, whatever they are called.
  auto text = constant_text(tokens, value_of(tokens, call.arguments[0]));
  if (!text) return std::nullopt;
  DynamicSql dynamic{std::move(*text)};
  if (call.arguments.size() == 1 || tokens.is(call.arguments[1].end - 1, "NULL")) return dynamic;

  const auto declarations = constant_text(tokens, value_of(tokens, call.arguments[1]));
  auto parameters = declarations ? read_declarations(*declarations) : std::nullopt;
  if (!parameters) return std::nullopt;
  std::map<std::string, Range> named;
  for (std::size_t i = 2; i < call.arguments.size(); ++i) {
    const Range argument = call.arguments[i];
    if (is_named(tokens, argument)) {
      named[upper(tokens.text(argument.begin))] = value_of(tokens, argument);
    } else if (i - 2 < parameters->size()) {
      named[upper((*parameters)[i - 2].name)] = argument;
    }
  }
  for (DynamicParameter& parameter : *parameters) {
    parameter.literal = literal_in(tokens, named[upper(parameter.name)]);
  }
  dynamic.parameters = std::move(*parameters);
  return dynamic;
}

void supply_parameters(Piece& piece, const std::vector<DynamicParameter>& parameters) {
  const sql::Tokens& tokens = piece.lexed.tokens;
  std::map<std::string, std::string> constants;
  std::size_t given_bytes = tokens.source().size();
  for (const auto& [name, type, literal] : parameters) {
    piece.prelude += fmt::format("DECLARE {} {}; ", name, type);
    if (!literal) continue;
    constants[upper(name)] = fmt::format("CAST({} AS {})", *literal, type);
    given_bytes += literal->size() + type.size();
  }
  std::vector<std::size_t> uses;
  for (const Range statement : split_statements(tokens)) {
    const bool query = tokens.is_any(statement.begin, {"SELECT", "WITH", "INSERT", "UPDATE",
                                                       "DELETE", "MERGE", "IF"}) &&
                       !tokens.contain(statement, {"EXEC", "EXECUTE"});
    for (std::size_t i = statement.begin; i < statement.end; ++i) {
      if (tokens.kind(i) != Kind::variable) continue;
      if (!is_only_read(tokens, i) || tokens.is(statement.begin, "FETCH")) {
        constants.erase(upper(tokens.text(i)));
      } else if (query) {
        uses.push_back(i);
      }
    }
  }
  // A long value used many times must not multiply the text without bound.
  constexpr std::size_t max_growth = 16;
  const std::size_t max_inlined_bytes = max_growth * given_bytes;
  std::size_t inlined_bytes = 0;
  for (const std::size_t i : uses) {
    const auto constant = constants.find(upper(tokens.text(i)));
    if (constant == constants.end()) continue;
    if ((inlined_bytes += constant->second.size()) > max_inlined_bytes) break;
    piece.edits.push_back({{i, i + 1}, Piece::Edit::Put::value_text, constant->second});
  }
}

}  // namespace costfence::engines::sqlserver
