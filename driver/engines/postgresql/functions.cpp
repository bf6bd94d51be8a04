#include "engines/postgresql/functions.h"

#include <functional>
#include <optional>

#include "engines/postgresql/lexer.h"

namespace costfence::engines::postgresql {
namespace {

bool is_call(const sql::Tokens& tokens, std::size_t i) {
  return tokens.is_name(i) && tokens.is(i + 1, '(');
}

template <class Test>
bool any_call(std::string_view text, Test test) {
  const sql::Tokens tokens = lex(text).tokens;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (is_call(tokens, i) && test(tokens, i)) return true;
  }
  return false;
}

bool is_harmless(const sql::Tokens& tokens, std::size_t i) {
  const sql::Words harmless = {// Syntax and types.
                               "select", "values", "and", "or", "not", "in", "cast", "coalesce",
                               "char", "character", "varchar", "varying", "numeric", "decimal",
                               // Facts about the server and the session.
                               "version", "now", "current_schema", "current_schemas",
                               "current_database", "current_setting", "pg_backend_pid",
                               "pg_client_encoding", "getdatabaseencoding", "pg_is_in_recovery"};
  return (!tokens.is(i - 1, '.') || stored_name(tokens, i - 2) == "pg_catalog") &&
         std::ranges::find(harmless, stored_name(tokens, i)) != harmless.end();
}

}  // namespace

bool calls_only_harmless(std::string_view text) {
  return !any_call(text, std::not_fn(is_harmless));
}

Exposure exposure(const sql::Tokens& tokens, sql::Range expression) {
  int depth = 0;
  std::optional<int> call_depth;  // just outside the last call's parentheses
  bool after_marker = false;
  bool call_is_over = false;
  for (std::size_t i = expression.begin; i < expression.end; ++i) {
    if (tokens.is(i, '(')) {
      ++depth;
    } else if (tokens.is(i, ')')) {
      call_is_over |= --depth == call_depth;
    } else if (tokens.kind(i) == sql::Kind::marker) {
      if (call_is_over) return Exposure::to_any_value;
      after_marker = true;
    } else if (is_call(tokens, i) && !is_harmless(tokens, i)) {
      if (after_marker) return Exposure::to_any_value;
      call_depth = depth;
    }
  }
  return call_depth ? Exposure::to_null : Exposure::none;
}

bool calls_busy_builtin(std::string_view text) {
  const sql::Words beginnings = {"pg_sleep",  "pg_advisory", "pg_try_advisory", "pg_terminate",
                                 "pg_cancel", "pg_read_",    "pg_logical_",     "dblink",
                                 "nextval",   "setval",      "ts_stat"};
  return any_call(text, [&](const sql::Tokens& tokens, std::size_t i) {
    const std::string name = stored_name(tokens, i);
    return name.find("_to_xml") != std::string::npos ||
           std::ranges::any_of(beginnings, [&](auto start) { return name.starts_with(start); });
  });
}

}  // namespace costfence::engines::postgresql
