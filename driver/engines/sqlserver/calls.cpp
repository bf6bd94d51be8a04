#include "engines/sqlserver/calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "engines/sqlserver/statements.h"

namespace costfence::engines::sqlserver {
namespace {

using sql::Kind;
using sql::Range;

// Server, database, schema and name. An omitted schema is dbo.
std::vector<std::string> full_name(std::vector<std::string> parts) {
  constexpr std::size_t all_parts = 4;
  if (parts.size() < all_parts) parts.insert(parts.begin(), all_parts - parts.size(), "");
  if (parts[2].empty()) parts[2] = "dbo";
  return parts;
}

bool is_named(const sql::Tokens& tokens, Range argument) {
  return tokens.kind(argument.begin) == Kind::variable && tokens.is(argument.begin + 1, '=');
}

std::string_view name_of_first(const sql::Tokens& tokens, const std::vector<Range>& arguments) {
  if (arguments.empty() || !is_named(tokens, arguments.front())) return {};
  return tokens.text(arguments.front().begin);
}

Call read_call_escape(Piece& piece, Range statement) {
  const sql::Tokens& tokens = piece.lexed.tokens;
  const std::size_t keyword = tokens.find(statement, {"CALL"});
  std::size_t i = keyword + 1;
  Call call;
  call.name = tokens.dotted_name(i);
  const std::size_t close = tokens.is(i, '(') ? tokens.after(i) : i;
  call.well_formed = tokens.is(close, '}') && close + 1 == statement.end;
  if (!call.well_formed) return call;

  piece.replace({statement.begin, statement.begin + 1}, "EXEC");
  piece.replace({keyword, keyword + 1}, "");
  if (close > i) {
    call.arguments = tokens.split({i + 1, close - 1}, ',');
    call.first_name = name_of_first(tokens, call.arguments);
    piece.replace({i, i + 1}, " ");
    piece.replace({close - 1, close}, "");
  }
  for (const Range argument : call.arguments) {
    if (argument.empty()) piece.replace(argument, "DEFAULT");
  }
  piece.replace({close, close + 1}, "");
  return call;
}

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

Range value_of(const sql::Tokens& tokens, Range argument) {
  return {argument.begin + (is_named(tokens, argument) ? 2 : 0), argument.end};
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

bool Call::is(std::string_view procedure) const {
  if (name.empty() || name.size() > 3 || !same_letters(name.back(), procedure)) return false;
  const std::string schema = full_name(name)[2];
  return same_letters(schema, "dbo") || same_letters(schema, "sys");
}

bool Call::reads_catalog() const {
  // Its second argument, @updateusage, makes it recount every page.
  if (is("sp_spaceused")) {
    return arguments.size() <= 1 && (first_name.empty() || same_letters(first_name, "@objname"));
  }
  static constexpr std::string_view procedures[] = {"sp_column_privileges",
                                                    "sp_columns",
                                                    "sp_columns_100",
                                                    "sp_columns_90",
                                                    "sp_databases",
                                                    "sp_datatype_info",
                                                    "sp_datatype_info_100",
                                                    "sp_datatype_info_90",
                                                    "sp_depends",
                                                    "sp_describe_first_result_set",
                                                    "sp_describe_undeclared_parameters",
                                                    "sp_fkeys",
                                                    "sp_help",
                                                    "sp_helpconstraint",
                                                    "sp_helpdb",
                                                    "sp_helpfile",
                                                    "sp_helpfilegroup",
                                                    "sp_helpindex",
                                                    "sp_helpserver",
                                                    "sp_helpsort",
                                                    "sp_helpsrvrole",
                                                    "sp_helpsrvrolemember",
                                                    "sp_tablecollations_100",
                                                    "sp_helplanguage",
                                                    "sp_helprole",
                                                    "sp_helprolemember",
                                                    "sp_helprotect",
                                                    "sp_helpstats",
                                                    "sp_helptext",
                                                    "sp_helptrigger",
                                                    "sp_helpuser",
                                                    "sp_lock",
                                                    "sp_pkeys",
                                                    "sp_server_info",
                                                    "sp_special_columns",
                                                    "sp_special_columns_100",
                                                    "sp_sproc_columns",
                                                    "sp_sproc_columns_100",
                                                    "sp_statistics",
                                                    "sp_statistics_100",
                                                    "sp_stored_procedures",
                                                    "sp_table_privileges",
                                                    "sp_tables",
                                                    "sp_who",
                                                    "sp_who2"};
  return std::ranges::any_of(procedures, [&](std::string_view known) { return is(known); });
}

bool Call::is_light_ddl() const {
  return is("sp_rename") || is("sp_addextendedproperty") || is("sp_updateextendedproperty") ||
         is("sp_dropextendedproperty") || is("sp_refreshview");
}

bool Call::is_session_control() const {
  return is("sp_set_session_context") || is("sp_getapplock") || is("sp_releaseapplock");
}

bool Call::is_among(std::span<const std::string> procedures) const {
  return !name.empty() && std::ranges::any_of(procedures, [&](const std::string& procedure) {
    std::size_t start = 0;
    return std::ranges::equal(full_name(lex(procedure).tokens.dotted_name(start)), full_name(name),
                              same_letters);
  });
}

Call read_call(Piece& piece, Range statement) {
  const sql::Tokens& tokens = piece.lexed.tokens;
  std::size_t i = statement.begin;
  if (starts_call_escape(tokens, i)) return read_call_escape(piece, statement);
  if (tokens.is_any(i, {"EXEC", "EXECUTE"})) {
    ++i;
  } else {
    piece.replace({i, i + 1}, fmt::format("EXEC {}", tokens.text(i)));
  }

  Call call;
  const std::size_t end = tokens.find_outermost({i, statement.end}, {"WITH"});
  if (tokens.is(i, '(')) {
    call.executes_string = true;
    call.arguments = {{i + 1, tokens.after(i) - 1}};
    call.well_formed = tokens.after(i) == end && tokens.is(end - 1, ')');  // no AT, no AS USER
    return call;
  }
  if (tokens.is(i + 1, '=')) i += 2;  // where the return status goes
  call.name = tokens.dotted_name(i);
  call.arguments = tokens.split({i, end}, ',');
  call.first_name = name_of_first(tokens, call.arguments);
  call.well_formed = std::ranges::all_of(call.arguments, [&](Range argument) {
    Range value = value_of(tokens, argument);
    if (tokens.is(value.begin, '-') || tokens.is(value.begin, '+')) ++value.begin;
    if (tokens.is_any(value.end - 1, {"OUTPUT", "OUT"})) --value.end;
    return value.end == value.begin + 1 || tokens.is(value.begin, '{');
  });
  return call;
}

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
