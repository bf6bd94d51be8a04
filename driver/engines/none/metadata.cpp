#include "engines/none/metadata.h"

#include <vector>

namespace costfence::engines::none {
namespace {

using sql::Range;
using sql::Tokens;

// Dialects disagree on comments, escapes and quotes, and could find a second statement in them.
bool reads_alike_everywhere(const Tokens& tokens) {
  for (const std::string_view mark : {"--", "/*", "\\", "$"}) {
    if (tokens.source().find(mark) != std::string_view::npos) return false;
  }
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens.is(i, '`')) {
      if (tokens.kind(i + 1) != sql::Kind::word || !tokens.is(i + 2, '`')) return false;
      i += 2;
    } else if (tokens.kind(i) == sql::Kind::symbol &&
               tokens.text(i).find_first_of(".,()*=<>!|+-@;") != 0) {
      return false;
    }
  }
  return true;
}

// Reads a.b from `i` on, also in backticks, and moves `i` past it.
std::vector<std::string> read_name(const Tokens& tokens, std::size_t& i) {
  std::vector<std::string> parts;
  for (;; ++i) {
    const std::size_t quotes = tokens.is(i, '`') ? 1 : 0;
    if (!tokens.is_name(i + quotes)) return {};
    parts.push_back(lower(tokens.name(i + quotes)));
    i += 1 + 2 * quotes;
    if (!tokens.is(i, '.')) return parts;
  }
}

bool is_pragma_read(const Tokens& tokens, Range statement) {
  const std::size_t name = statement.begin + (tokens.is(statement.begin + 2, '.') ? 3 : 1);
  if (tokens.is_any(name, {"TABLE_INFO", "TABLE_XINFO", "TABLE_LIST", "INDEX_LIST", "INDEX_INFO",
                           "INDEX_XINFO", "FOREIGN_KEY_LIST"}))
    return true;
  // With a value, most of these would set it.
  return name + 1 == statement.end &&
         tokens.is_any(name, {"DATABASE_LIST", "COLLATION_LIST", "FUNCTION_LIST", "COMPILE_OPTIONS",
                              "ENCODING", "FOREIGN_KEYS", "JOURNAL_MODE", "READ_UNCOMMITTED",
                              "SCHEMA_VERSION", "USER_VERSION"});
}

bool shows_definitions(const Tokens& tokens, Range statement) {
  std::size_t what = statement.begin + 1;
  if (tokens.is_any(what, {"FULL", "SESSION", "GLOBAL"})) ++what;
  for (std::size_t i = what; i < statement.end; ++i) {
    if (tokens.is(i, '(') || tokens.is(i, "NEXT")) return false;  // a filter can run anything
  }
  return tokens.is_any(
      what, {"TABLES", "TABLE", "VIEWS", "COLUMNS", "FIELDS", "INDEX", "INDEXES", "KEYS", "CREATE",
             "DATABASES", "SCHEMAS", "TRIGGERS", "VARIABLES", "COLLATION", "WARNINGS"});
}

bool names_catalog(const Tokens& tokens, std::size_t i, bool sqlite) {
  const auto name = read_name(tokens, i);
  if (name.empty()) return false;
  // Each name is reserved only in its own kind of database.
  if (!sqlite) return name.size() == 2 && name.front() == "information_schema";
  const std::string& table = name.back();
  return table == "sqlite_master" || table == "sqlite_schema" || table == "sqlite_temp_master" ||
         table == "sqlite_temp_schema";
}

// Whether the "(" at `i` is only grouping, or belongs to a function that is known to be harmless.
bool opens_harmlessly(const Tokens& tokens, std::size_t i) {
  if (!tokens.is_name(i - 1)) return !tokens.is(i - 1, '`');
  return !tokens.is(i - 2, '.') &&
         tokens.is_any(i - 1, {"SELECT", "FROM", "JOIN", "ON", "WHERE", "AND", "OR", "NOT", "IN",
                               "EXISTS", "COUNT", "LOWER", "UPPER", "COALESCE", "DATABASE",
                               "SCHEMA", "VERSION", "SQLITE_VERSION"});
}

bool selects_only_catalog(const Tokens& tokens, Range statement, bool sqlite) {
  constexpr std::size_t most_tables = 4;  // a longer product is a way to generate rows
  // Some dialects need no semicolon before the next statement.
  if (tokens.contain(statement,
                     {"WITH",   "TABLE",   "VALUES",  "INTO",     "FOR",   "PROCEDURE", "INSERT",
                      "UPDATE", "DELETE",  "MERGE",   "CREATE",   "ALTER", "DROP",      "TRUNCATE",
                      "EXEC",   "EXECUTE", "DECLARE", "SET",      "WHILE", "WAITFOR",   "NEXTVAL",
                      "BEGIN",  "COMMIT",  "LATERAL", "ROLLBACK", "APPLY"}))
    return false;
  std::size_t tables = 0;
  std::vector<bool> lists_tables{false};  // at each depth of parentheses
  for (std::size_t i = statement.begin; i < statement.end; ++i) {
    if (tokens.is(i, '`')) {
      i += 2;
    } else if (tokens.is(i, '(')) {
      if (!opens_harmlessly(tokens, i)) return false;
      lists_tables.push_back(false);
    } else if (tokens.is(i, ')')) {
      lists_tables.pop_back();
      if (lists_tables.empty()) return false;
    } else if (tokens.is(i, "IN") && !tokens.is(i + 1, '(')) {
      return false;  // SQLite takes a table's name here
    } else if (tokens.is_any(i, {"FROM", "JOIN", "STRAIGHT_JOIN"}) ||
               (tokens.is(i, ',') && lists_tables.back())) {
      lists_tables.back() = true;
      if (tokens.is(i + 1, '(') && tokens.is(i + 2, "SELECT")) continue;
      if (!names_catalog(tokens, i + 1, sqlite) || ++tables > most_tables) return false;
    } else if (tokens.is_any(i, {"SELECT", "WHERE", "GROUP", "ORDER"}) && !tokens.is(i - 1, '.') &&
               !tokens.is(i - 1, '@')) {
      lists_tables.back() = false;
    }
  }
  // Each SELECT without a table is a row of constants, and one is the most that a tool asks for.
  std::size_t selects = 0;
  for (std::size_t i = statement.begin; i < statement.end; ++i) selects += tokens.is(i, "SELECT");
  return selects <= tables + 1;
}

}  // namespace

bool is_metadata(const Tokens& tokens, Range statement, std::string_view dbms) {
  const std::size_t head = statement.begin;
  if (!tokens.is_any(head, {"SELECT", "PRAGMA", "SHOW", "DESCRIBE", "DESC"}) ||
      !reads_alike_everywhere(tokens))
    return false;
  const bool sqlite = dbms == "SQLite";
  if (tokens.is(head, "SELECT")) return selects_only_catalog(tokens, statement, sqlite);
  if (tokens.is(head, "PRAGMA")) return sqlite && is_pragma_read(tokens, statement);
  if (tokens.is(head, "SHOW")) return shows_definitions(tokens, statement);
  // Followed by a statement, DESCRIBE is EXPLAIN, which can run it.
  std::size_t i = head + 1;
  return !read_name(tokens, i).empty() && i == statement.end;
}

}  // namespace costfence::engines::none
