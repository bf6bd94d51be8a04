#include <gtest/gtest.h>

#include "engines/postgresql/batch.h"
#include "engines/postgresql/copy.h"

namespace costfence::engines::postgresql {
namespace {

using Texts = std::vector<std::string>;
using State = sql::Value::State;

TEST(PostgreSqlLexer, EndsEachTokenWhereTheServerDoes) {
  const std::pair<std::string, Texts> cases[] = {
      {R"('a\' b)", {R"('a\')", "b"}},
      {R"(E'a\'''' b)", {R"(E'a\'''')", "b"}},
      {"E'a' -- c\n'\\'' b", {"E'a' -- c\n'\\''", "b"}},
      {"$a$ $$ ' $a$;", {"$a$ $$ ' $a$", ";"}},
      {"a$x$ $1 ?", {"a$x$", "$1", "?"}},
      {"a /* /* */ ' */ b --'\rc", {"a", "b", "c"}},
      {R"("a"";" 1.5e-3 1..2)", {R"("a"";")", "1.5e-3", "1", ".", ".2"}},
  };
  for (const auto& [text, expected] : cases) {
    const Lexed lexed = lex(text);
    Texts found;
    for (std::size_t i = 0; i < lexed.tokens.size(); ++i) found.emplace_back(lexed.tokens.text(i));
    EXPECT_EQ(found, expected) << text;
    EXPECT_FALSE(lexed.unterminated) << text;
  }
}

TEST(PostgreSqlLexer, NotesWhatOthersMayReadDifferently) {
  for (const char* text : {"'a", "\"a", "E'a\\'", "$a$ $b$", "/* /* */", "(1"})
    EXPECT_TRUE(lex(text).unterminated) << text;
  for (const char* text : {"e'\\''", "--\ra", "E'a'\n'b'", "a$x$"})
    EXPECT_TRUE(lex(text).confuses_driver) << text;
  for (const char* text : {"E'\\''", "--\r\na", "a$x"})
    EXPECT_FALSE(lex(text).confuses_driver) << text;
}

TEST(PostgreSqlBatch, FindsWhatEachStatementWouldRun) {
  const std::pair<std::string, Texts> cases[] = {
      {"BEGIN; SET work_mem = 64; SHOW ALL; SELECT 1; COMMIT", {}},
      {"EXPLAIN (ANALYZE off) TABLE t", {}},
      {"CREATE TABLE c AS TABLE t WITH NO DATA", {}},
      {"ALTER TABLE t ADD method text, ALTER COLUMN type SET DEFAULT 1", {}},
      {"CREATE FUNCTION f() RETURNS int BEGIN ATOMIC TABLE t; END; TABLE u", {"TABLE u"}},
      {"PREPARE p AS SELECT $1", {}},
      {"PREPARE p AS TABLE t", {"TABLE t"}},
      {"TABLE t;; ROLLBACK; TABLE u", {"TABLE t", "TABLE u"}},
      {"explain verbose analyse TABLE t", {"TABLE t"}},
      {"COPY (TABLE t) TO STDOUT", {"TABLE t"}},
      {"COPY s.t (a) TO STDOUT", {"s.t"}},
      {"CREATE TEMP TABLE c (a) AS TABLE t WITH DATA", {"TABLE t"}},
      {"DECLARE c CURSOR WITH HOLD FOR TABLE t", {"TABLE t"}},
  };
  for (const auto& [text, expected] : cases) {
    const auto batch = read_batch(text, {});
    Texts found;
    for (const Query& query : batch->queries)
      found.emplace_back(batch->lexed.tokens.text(query.range));
    EXPECT_EQ(found, expected) << text;
    EXPECT_FALSE(batch->unpriced) << text;
  }
}

TEST(PostgreSqlBatch, GivesNoPriceToWhatHasNone) {
  for (const char* text : {
           "DO $$$$",
           "CALL p()",
           "COPY t FROM STDIN",
           "CREATE UNIQUE INDEX ON t (a)",
           "REFRESH MATERIALIZED VIEW v",
           "ALTER TABLE t ALTER type TYPE text",
           "ALTER TABLE t ALTER COLUMN a SET NOT NULL",
           "ALTER TABLE t SET ACCESS METHOD m",
           "ALTER TABLE t VALIDATE CONSTRAINT c",
           "SET client_encoding = 'SJIS'",
           "EXPLAIN {oj ANALYZE} TABLE t",
           "SET plan_cache_mode = force_generic_plan; EXECUTE p(1)",
           "SET ROLE r; ROLLBACK; TABLE t",
           "DROP TABLE t; ROLLBACK TO s; TABLE u",
           "WITH w AS (INSERT INTO u VALUES (1)) SELECT 1 INTO TEMP t; TABLE t",
       }) {
    EXPECT_TRUE(read_batch(text, {})->unpriced) << text;
  }
}

TEST(PostgreSqlCopy, KeepsTheMeaningWithoutASemicolon) {
  const std::tuple<std::string, sql::Value, std::string> cases[] = {
      {"f(';',$$;$$)", {}, R"(f(E'\x3B',E'\x3B'))"},
      {R"(f(E';',";"))", {}, R"(f(E'\x3B',U&"\003B"))"},
      {"a /*;*/ b", {}, "a /*\x7F*/ b"},
      {"f(?)", {}, "f($1)"},
      {"f(?)", {.state = State::null}, "f(NULL)"},
      {"1-?", {.state = State::text, .data = "-1"}, "1- '-1'"},
      {"f(?)", {.state = State::text, .data = "';?"}, R"(f(E'\x27\x3B\x3F'))"},
      {"f(?)", {.state = State::bytes, .data = "01"}, R"(f(E'\x5Cx3031'))"},
  };
  for (const auto& [text, value, expected] : cases) {
    const Lexed lexed = lex(text);
    EXPECT_EQ(copy_query(lexed.tokens, lexed.tokens.all(), {&value, 1}, true).text, expected);
  }
}

}  // namespace
}  // namespace costfence::engines::postgresql
