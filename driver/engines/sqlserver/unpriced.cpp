#include "engines/sqlserver/unpriced.h"

#include <fmt/core.h>

namespace costfence::engines::sqlserver {
namespace {

using plan::Advice;

Advice for_the_operator(std::string_view what) {
  return {fmt::format("{}, and SQL Server gives no estimate for that", what),
          "leave this to the database's operator, and carry on without it"};
}

// Dropping a column or a constraint, or adding a column that needs no value, changes only the
// catalog. Anything else may read or rewrite every row.
bool alters_catalog_only(const sql::Tokens& tokens, sql::Range statement) {
  std::size_t action = statement.begin + 2;
  tokens.dotted_name(action);
  const sql::Range rest{action + 1, statement.end};
  if (tokens.is_any(action, {"DROP", "NOCHECK", "ENABLE", "DISABLE"})) {
    return !tokens.contain(rest, {"MOVE"});
  }
  if (tokens.spell(action, {"WITH", "NOCHECK", "ADD"})) {
    return !tokens.contain(rest, {"PRIMARY", "UNIQUE", "NOT", "IDENTITY", "PERSISTED", "VALUES"});
  }
  if (!tokens.is(action, "ADD")) return false;
  const bool fills_rows = tokens.contain(rest, {"NOT"}) && tokens.contain(rest, {"DEFAULT"});
  return !fills_rows &&
         !tokens.contain(rest, {"PRIMARY", "UNIQUE", "REFERENCES", "CHECK", "INDEX", "IDENTITY",
                                "PERSISTED", "VALUES", "ROWVERSION", "TIMESTAMP", "PERIOD"});
}

std::optional<Advice> why_ddl_is_unpriced(const sql::Tokens& tokens, sql::Range statement) {
  const std::size_t head = statement.begin;
  if (tokens.spell(head, {"ALTER", "TABLE"})) {
    if (alters_catalog_only(tokens, statement)) return std::nullopt;
    return Advice{"this ALTER TABLE may read or rewrite every row, and has no estimate",
                  "add columns as NULL and put keys in CREATE TABLE, or leave this to the "
                  "database's operator"};
  }
  if (tokens.is(head + 1, "TABLE")) return std::nullopt;
  // CREATE UNIQUE NONCLUSTERED COLUMNSTORE INDEX is as long as it gets.
  if (tokens.contain({head + 1, std::min(head + 5, statement.end)}, {"INDEX"})) {
    return Advice{"building or rebuilding an index reads the whole table, and has no estimate",
                  "leave indexes to the database's operator, and filter on columns that have one"};
  }
  if (tokens.is(head + 1, "STATISTICS")) {
    return for_the_operator("building statistics reads the table");
  }
  return std::nullopt;
}

bool reads_a_file(const sql::Tokens& tokens, sql::Range statement) {
  return tokens.contain(statement, {"BULK"}) || tokens.spell(statement.begin, {"COPY", "INTO"});
}

}  // namespace

std::optional<Advice> why_unpriced(const sql::Tokens& tokens, sql::Range statement) {
  const std::size_t head = statement.begin;
  const auto is = [&](sql::Words words) { return tokens.is_any(head, words); };
  if (is({"WHILE"})) {
    return Advice{"a WHILE loop can repeat any number of times",
                  "write one set-based statement, or send each round as a statement of its own"};
  }
  if (is({"GOTO"})) {
    return Advice{"GOTO can repeat statements any number of times",
                  "use IF and ELSE, or send the statements one at a time"};
  }
  if (is({"WAITFOR"})) {
    return Advice{"WAITFOR holds a connection and its locks while it waits",
                  "remove it, and wait in your own program"};
  }
  if (is({"DBCC"})) {
    return Advice{"DBCC can read a whole database, and has no estimate",
                  "read sizes and row counts from sys.partitions, and leave checks to the "
                  "database's operator"};
  }
  if (is({"BACKUP", "RESTORE"})) return for_the_operator("this copies a whole database or log");
  if (tokens.spell(head, {"UPDATE", "STATISTICS"})) {
    return for_the_operator("updating statistics reads the table");
  }
  if (is({"KILL", "SHUTDOWN", "CHECKPOINT", "RECONFIGURE", "SETUSER"})) {
    return for_the_operator(fmt::format("{} administers the server", upper(tokens.text(head))));
  }
  if (is({"CREATE", "ALTER"})) return why_ddl_is_unpriced(tokens, statement);
  if (!is({"GRANT", "DENY", "REVOKE"}) && reads_a_file(tokens, statement)) {
    return Advice{"a bulk load reads a file of unknown size",
                  "send the rows with INSERT ... VALUES, or leave the load to the database's "
                  "operator"};
  }
  return std::nullopt;
}

Advice unknown_statement(std::string_view opening) {
  constexpr std::size_t max_quoted_bytes = 40;
  return {fmt::format("there is no estimate for a statement that starts with \"{}\"",
                      one_line(opening, max_quoted_bytes)),
          "use SELECT, INSERT, UPDATE, DELETE or MERGE, or leave this to the database's operator"};
}

Advice text_built_at_run_time() {
  return {"the SQL that this EXEC runs is not known until it runs",
          "send the query itself, with ? parameters for its values"};
}

}  // namespace costfence::engines::sqlserver
