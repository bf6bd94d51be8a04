#include "engines/sqlserver/calls.h"

#include <fmt/core.h>

#include <algorithm>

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

}  // namespace

bool is_named(const sql::Tokens& tokens, Range argument) {
  return tokens.kind(argument.begin) == Kind::variable && tokens.is(argument.begin + 1, '=');
}

Range value_of(const sql::Tokens& tokens, Range argument) {
  return {argument.begin + (is_named(tokens, argument) ? 2 : 0), argument.end};
}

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

}  // namespace costfence::engines::sqlserver
