#include "engines/postgresql/statements.h"

#include <fmt/core.h>

#include <algorithm>

namespace costfence::engines::postgresql {
namespace {

using plan::Advice;
using sql::Range;

// The word that says what a CREATE creates.
std::size_t object_kind(const sql::Tokens& tokens, std::size_t create) {
  std::size_t i = create + 1;
  while (tokens.is_any(i, {"OR", "REPLACE", "GLOBAL", "LOCAL", "TEMP", "TEMPORARY", "UNLOGGED",
                           "RECURSIVE", "UNIQUE", "CONSTRAINT"}))
    ++i;
  return i;
}

bool opens_body(const sql::Tokens& tokens, Range part) {
  if (!tokens.is(part.begin, "CREATE") ||
      !tokens.is_any(object_kind(tokens, part.begin), {"FUNCTION", "PROCEDURE"}))
    return false;
  const std::size_t begin = tokens.find_outermost(part, {"BEGIN"});
  return begin < part.end && tokens.is(begin + 1, "ATOMIC") && !tokens.is(begin + 2, "END");
}

bool action_touches_rows(const sql::Tokens& tokens, Range action) {
  // In pairs, since each of these words can also be a column's name.
  for (std::size_t i = action.begin; i < action.end; ++i) {
    if (tokens.spell(i, {"ATTACH", "PARTITION"}) || tokens.spell(i, {"VALIDATE", "CONSTRAINT"}) ||
        (tokens.is(i, "SET") &&
         tokens.is_any(i + 1, {"TABLESPACE", "LOGGED", "UNLOGGED", "ACCESS"})))
      return true;
  }
  const std::size_t add = tokens.find_outermost(action, {"ADD"});
  if (add == action.end) {
    const std::size_t alter = tokens.find_outermost(action, {"ALTER"});
    const Range rest{alter + (tokens.is(alter + 1, "COLUMN") ? 3 : 2), action.end};
    return tokens.contain(rest, {"TYPE", "EXPRESSION"}) ||
           (tokens.contain(rest, {"SET"}) && tokens.contain(rest, {"NOT"}));
  }
  if (tokens.spell(action.end - 2, {"NOT", "VALID"})) return false;
  // A constant default is only noted; a function may have to be called for every row.
  for (std::size_t i = tokens.find({add, action.end}, {"DEFAULT"}); i < action.end; ++i) {
    if (tokens.is(i, '(') && !tokens.is(i - 1, "NOW")) return true;
  }
  return tokens.contain({add, action.end},
                        {"PRIMARY", "UNIQUE", "REFERENCES", "CHECK", "EXCLUDE", "GENERATED",
                         "SERIAL", "BIGSERIAL", "SMALLSERIAL", "SERIAL2", "SERIAL4", "SERIAL8"});
}

}  // namespace

std::vector<Range> split_statements(const sql::Tokens& tokens) {
  std::vector<Range> statements;
  bool in_body = false;  // of BEGIN ATOMIC, in which no statement can start with END
  for (const Range part : tokens.split(tokens.all(), ';')) {
    if (part.empty()) continue;
    if (in_body) {
      statements.back().end = part.end;
      in_body = !tokens.is(part.begin, "END");
    } else {
      statements.push_back(part);
      in_body = opens_body(tokens, part);
    }
  }
  return statements;
}

std::optional<Range> analyzed_statement(const sql::Tokens& tokens, Range explain) {
  std::size_t i = explain.begin + 1;
  bool analyzes = false;
  if (tokens.is(i, '(') && !tokens.is(i + 1, '(') &&
      !tokens.is_any(i + 1, {"SELECT", "WITH", "VALUES", "TABLE"})) {
    for (const Range option : tokens.split({i + 1, tokens.after(i) - 1}, ',')) {
      const bool off =
          tokens.is_any(option.begin + 1, {"FALSE", "OFF"}) || tokens.text(option.begin + 1) == "0";
      // A quoted option can spell ANALYZE in many ways.
      const bool other = tokens.kind(option.begin) == sql::Kind::word &&
                         !tokens.is_any(option.begin, {"ANALYZE", "ANALYSE", "U"});
      analyzes |= !off && !other;
    }
    i = tokens.after(i);
  }
  for (; tokens.is_any(i, {"ANALYZE", "ANALYSE", "VERBOSE"}); ++i)
    analyzes |= !tokens.is(i, "VERBOSE");
  return analyzes ? std::optional(Range{i, explain.end}) : std::nullopt;
}

std::optional<Range> inner_query(const sql::Tokens& tokens, Range statement) {
  const std::size_t head = statement.begin;
  const bool creates = tokens.is(head, "CREATE") &&
                       tokens.is_any(object_kind(tokens, head), {"TABLE", "MATERIALIZED"});
  if (!creates && !tokens.is_any(head, {"DECLARE", "PREPARE"})) return std::nullopt;
  Range query{tokens.find_outermost(statement, {tokens.is(head, "DECLARE") ? "FOR" : "AS"}) + 1,
              statement.end};
  if (creates && tokens.spell(query.end - 3, {"WITH", "NO", "DATA"})) return std::nullopt;
  if (creates && tokens.spell(query.end - 2, {"WITH", "DATA"})) query.end -= 2;
  return query.empty() ? std::nullopt : std::optional(query);
}

bool is_light_ddl(const sql::Tokens& tokens, Range statement) {
  const std::size_t head = statement.begin;
  if (tokens.is_any(head, {"TRUNCATE", "GRANT", "REVOKE", "COMMENT", "LOCK"})) return true;
  if (tokens.is(head, "DROP")) return !tokens.is_any(head + 1, {"DATABASE", "OWNED"});
  if (tokens.spell(head, {"ALTER", "TABLE"})) {
    return std::ranges::none_of(tokens.split({head + 2, statement.end}, ','),
                                [&](Range action) { return action_touches_rows(tokens, action); });
  }
  const std::size_t kind = object_kind(tokens, head);
  if (tokens.is(head, "ALTER") && tokens.is_any(kind, {"INDEX", "MATERIALIZED"}))
    return tokens.contain(statement, {"RENAME"});
  if (tokens.is(head, "CREATE") &&
      tokens.is_any(kind, {"TABLE", "MATERIALIZED", "TYPE", "DOMAIN", "ROLE", "USER", "STATISTICS",
                           "RULE", "AGGREGATE"})) {
    return true;
  }
  return tokens.is_any(head, {"CREATE", "ALTER"}) &&
         tokens.is_any(
             kind, {"VIEW", "FUNCTION", "PROCEDURE", "TRIGGER", "SCHEMA", "SEQUENCE", "POLICY"});
}

std::optional<Advice> why_unpriced(const sql::Tokens& tokens, Range statement) {
  const std::size_t head = statement.begin;
  const auto is = [&](sql::Words words) { return tokens.is_any(head, words); };
  constexpr std::string_view for_the_operator =
      "leave this to the database's operator, and carry on without it";
  if (is({"DO"})) {
    return Advice{"a DO block can run anything, and has no plan",
                  "send the query itself, one statement at a time"};
  }
  if (is({"CALL"})) {
    return Advice{
        "PostgreSQL shows no plan for a procedure",
        "send its statements themselves, or ask the operator to list it under allow_procedures"};
  }
  if (is({"COPY"}))
    return Advice{"COPY FROM reads data of unknown size", "send the rows with INSERT ... VALUES"};
  if (is({"REINDEX"}) || (is({"CREATE"}) && tokens.is(object_kind(tokens, head), "INDEX"))) {
    return Advice{"building an index reads the whole table, and has no estimate",
                  "leave indexes to the database's operator, and filter on columns that have one"};
  }
  if (tokens.spell(head, {"ALTER", "TABLE"})) {
    return Advice{"this ALTER TABLE may read or rewrite every row, and has no estimate",
                  "add plain columns, and constraints as NOT VALID, or leave this to the "
                  "database's operator"};
  }
  if (is({"VACUUM", "ANALYZE", "ANALYSE", "CLUSTER", "REFRESH"})) {
    return Advice{
        fmt::format("{} reads whole tables, and has no estimate", upper(tokens.text(head))),
        std::string(for_the_operator)};
  }
  if (!is({"ALTER", "CREATE", "DROP", "CHECKPOINT", "IMPORT", "LOAD", "REASSIGN", "SECURITY"}))
    return std::nullopt;
  constexpr std::size_t max_quoted_bytes = 40;
  const Range opening{head, std::min(head + 2, statement.end)};
  return Advice{
      fmt::format("there is no estimate for {}", one_line(tokens.text(opening), max_quoted_bytes)),
      std::string(for_the_operator)};
}

}  // namespace costfence::engines::postgresql
