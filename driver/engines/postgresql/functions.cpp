#include "engines/postgresql/functions.h"

#include "engines/postgresql/lexer.h"

namespace costfence::engines::postgresql {
namespace {

template <class Test>
bool any_call(std::string_view text, Test test) {
  const sql::Tokens tokens = lex(text).tokens;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens.is_name(i) && tokens.is(i + 1, '(') && test(tokens, i)) return true;
  }
  return false;
}

}  // namespace

bool calls_only_harmless(std::string_view text) {
  const sql::Words harmless = {// Syntax and types.
                               "select", "values", "and", "or", "not", "in", "cast", "coalesce",
                               "char", "character", "varchar", "varying", "numeric", "decimal",
                               // Facts about the server and the session.
                               "version", "now", "current_schema", "current_schemas",
                               "current_database", "current_setting", "pg_backend_pid",
                               "pg_client_encoding", "getdatabaseencoding", "pg_is_in_recovery"};
  return !any_call(text, [&](const sql::Tokens& tokens, std::size_t i) {
    return (tokens.is(i - 1, '.') && stored_name(tokens, i - 2) != "pg_catalog") ||
           std::ranges::find(harmless, stored_name(tokens, i)) == harmless.end();
  });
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
