#include "engines/sqlserver/batch.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "engines/sqlserver/statements.h"

namespace costfence::engines::sqlserver {
namespace {

using testing::HasSubstr;
using Texts = std::vector<std::string>;

std::shared_ptr<Batch> read(std::string text) {
  return read_batch(std::move(text), Texts{"dbo.trusted"});
}

// What the server is asked to plan.
Texts copies(const Batch& batch) {
  Texts texts;
  for (const Piece& piece : batch.pieces) {
    if (piece.needs_plan) texts.push_back(piece.copy({}, Values::inlined));
  }
  return texts;
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string result;
  for (std::size_t i = 0; i < times; ++i) result += text;
  return result;
}

std::string nested(std::string text, int depth) {
  for (int i = 0; i < depth; ++i) text = fmt::format("EXEC({})", enclose(text, '\'', '\''));
  return text;
}

TEST(Batch, SplitsWithoutSemicolons) {
  const std::vector<Texts> batches = {
      {"SELECT 1", "SELECT 2 UNION ALL SELECT 3", "SELECT CASE WHEN a = 1 THEN 2 ELSE 3 END"},
      {"IF a = 1", "BEGIN", "UPDATE t SET a = 1", "SET NOCOUNT ON", "END", "ELSE", "DELETE t"},
      {"INSERT t SELECT 1", "SELECT 2", "INSERT t EXEC p", "EXEC q"},
      {"INSERT t DEFAULT VALUES", "EXEC p", "INSERT t ((SELECT 1))", "EXEC q"},
      {"WITH c AS (SELECT 1 a) INSERT t SELECT a FROM c", "SELECT 2"},
      {"WITH c AS (SELECT 1 a) (SELECT a FROM c)", "INSERT t EXEC p"},
      {"SELECT a FROM t ORDER BY a OFFSET 1 ROWS FETCH NEXT 1 ROW ONLY", "FETCH NEXT FROM c"},
      {"MERGE t USING s ON 1 = 1 WHEN MATCHED THEN UPDATE SET a = 1", "SET NOCOUNT ON"},
      {"DROP TABLE IF EXISTS t", "IF EXISTS (SELECT 1)", "PRINT 1"},
      {"GRANT SELECT, INSERT ON t TO u WITH GRANT OPTION", "SELECT 1"},
      {"DECLARE c CURSOR FOR SELECT a FROM t FOR UPDATE", "SET NOCOUNT ON"},
      {"again:", "{call p(1)}", "{? = call q}", "GOTO again"},
  };
  for (const Texts& expected : batches) {
    const std::string text = fmt::format("{}", fmt::join(expected, " "));
    const Lexed lexed = lex(text);
    Texts found;
    for (const sql::Range statement : split_statements(lexed.tokens)) {
      found.emplace_back(lexed.tokens.text(statement));
    }
    EXPECT_EQ(found, expected);
  }
}

TEST(Batch, NoStatementHidesTheQueryAfterIt) {
  const Texts leads = {"SELECT 1",
                       "SET NOCOUNT ON",
                       "SET ROWCOUNT 1",
                       "SET SHOWPLAN_XML OFF",
                       "COMMIT",
                       "USE other",
                       "PRINT 1",
                       "DECLARE @a int",
                       "OPEN c",
                       "REVERT",
                       "EXECUTE AS USER = 'u'",
                       "sp_who",
                       "EXEC sp_help t",
                       "EXEC trusted 1",
                       "{call sp_who}",
                       "EXEC('PRINT 1')",
                       "EXEC sp_executesql N'PRINT 1' WITH RECOMPILE",
                       "INSERT t EXEC sp_who",
                       "INSERT t",
                       "WITH c AS (SELECT 1 a)",
                       "CREATE SCHEMA s",
                       "CREATE TABLE t (a int)",
                       "ALTER TABLE t ADD a int",
                       "DROP VIEW v",
                       "GRANT SELECT ON t TO u"};
  for (const std::string& lead : leads) {
    for (const char* query : {"SELECT a FROM heavy", "(SELECT a FROM heavy)", "DELETE heavy"}) {
      for (const char* tail : {"", "EXEC sp_who", "EXEC('PRINT 1')", "INSERT t EXEC trusted"}) {
        const auto batch = read(fmt::format("{} {} {}", lead, query, tail));
        if (batch->unpriced) continue;
        EXPECT_THAT(copies(*batch), testing::Contains(HasSubstr("heavy"))) << batch->text;
      }
    }
  }
}

TEST(Batch, PricedCopies) {
  const std::vector<std::pair<std::string, Texts>> cases = {
      {"EXEC('SELECT a ' + 'FROM t')", {"SELECT a FROM t"}},
      {nested("SELECT a FROM t", 8), {"SELECT a FROM t"}},
      {"sp_executesql N'DELETE t'; DELETE u", {"PRINT ''; DELETE u", "DELETE t"}},
      {"sp_help; DELETE u", {"PRINT ''; DELETE u"}},
      {"report 1", {"EXEC report 1"}},
      {"EXEC other.sys.sp_executesql N'DELETE t'", {"USE [other]; DELETE t"}},
      {"EXEC sp_executesql N'DELETE t WHERE a = @a', N'@a decimal(9, 2) OUTPUT', 5",
       {"DECLARE @a decimal(9, 2); DELETE t WHERE a = CAST(5 AS decimal(9, 2))"}},
      {"EXEC sp_executesql N'SET @a = 9 DELETE t WHERE a < @a', N'@a int = 1', 5",
       {"DECLARE @a int; SET @a = 9 DELETE t WHERE a < @a"}},
      {"DELETE t OPTION (FAST 1, MAXDOP 1, USE HINT('x'))", {"DELETE t OPTION (MAXDOP 1)"}},
      {"EXEC p (SELECT a FROM t) OPTION (FAST 1)", {"EXEC p (SELECT a FROM t) "}},
      {"SET ROWCOUNT 1; DELETE t", {"PRINT ''; DELETE t"}},
      {"SET QUOTED_IDENTIFIER ON; EXEC('DELETE t')", {"DELETE t"}},
      {"DROP VIEW v; DELETE t", {"PRINT ''; DELETE t"}},
      {"EXEC sp_spaceused @updateusage = 'true'", {"EXEC sp_spaceused @updateusage = 'true'"}},
  };
  for (const auto& [text, expected] : cases) {
    const auto batch = read(text);
    EXPECT_EQ(copies(*batch), expected) << text;
    EXPECT_FALSE(batch->unpriced) << text;
  }
}

TEST(Batch, WorkThatNeedsNoPlan) {
  const std::vector<std::pair<std::string, Work>> cases = {
      {"", Work::control},
      {"SET DATEFORMAT ymd; SET DATEFIRST 7", Work::control},
      {"IF XACT_STATE() = 1 COMMIT ELSE ROLLBACK", Work::control},
      {"SAVE TRANSACTION s1", Work::control},
      {"select 1 AS ok", Work::ping},
      {"sp_helptext 'v'", Work::metadata},
      {"EXEC sys.sp_spaceused @objname = 't'", Work::metadata},
      {"DECLARE @a varchar(max) = REPLICATE(CAST('a' AS varchar(max)), 2000000000)", Work::free},
      {"CREATE OR ALTER VIEW v AS SELECT a FROM heavy;", Work::free},
      {"CREATE PROC p AS WHILE 1 = 1 DELETE heavy", Work::free},
      {"CREATE SCHEMA s AUTHORIZATION dbo", Work::free},
      {"EXEC [DBO].[Trusted] 1", Work::free},
  };
  for (const auto& [text, work] : cases) {
    const auto batch = read(text);
    EXPECT_EQ(batch->work, work) << text;
    EXPECT_FALSE(batch->unpriced) << text;
  }
}

TEST(Batch, UnpricedWithItsOwnAdvice) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"EXEC(@sql)", "send the query itself"},
      {"EXEC('DELETE t') AT remote", "send the query itself"},
      {"EXEC sp_executesql N'', N'@a int) DELETE heavy --'", "send the query itself"},
      {"EXEC sp_executesql N'/*\n) DELETE heavy --*/', N'@a int --'", "send the query itself"},
      {"INSERT TOP ((SELECT MAX(a) FROM heavy)) t EXEC sp_who", "use SELECT"},
      {"USE other; EXEC('DELETE t')", "one at a time"},
      {"EXEC other.sys.sp_executesql N'EXEC(''DELETE t'')'", "one at a time"},
      {"IF 1 = 0 USE other; DELETE t", "one at a time"},
      {"IF 1 = 0 SET DATEFORMAT dmy; DELETE t", "one at a time"},
      {"DELETE t; SET FORCEPLAN ON; DELETE u", "one at a time"},
      {"DROP INDEX i ON t; DELETE t", "one at a time"},
      {"EXEC('ALTER VIEW v AS SELECT a FROM heavy'); DELETE v", "one at a time"},
      {nested("DELETE t", 9), "send the queries themselves"},
      {repeated("EXEC('DELETE t')", 257), "send the queries themselves"},
      {fmt::format("SELECT {}1", repeated("(", sql::max_nesting + 1)), "flatten"},
      {std::string(sql::max_statement_bytes + 1, ' '), "smaller parts"},
  };
  for (const auto& [text, fix] : cases) {
    const auto advice = read(text)->unpriced.value_or(plan::Advice{});
    EXPECT_THAT(advice.fix, HasSubstr(fix)) << text.substr(0, 80);
  }
}

TEST(Batch, IsPlannedUnderTheOptionsThatItsQueryRunsUnder) {
  const auto batch = read("SET FORCEPLAN ON; DELETE t; SET FORCEPLAN OFF");
  EXPECT_FALSE(batch->unpriced);
  EXPECT_EQ(batch->pieces.front().options.script(), " SET FORCEPLAN ON;");
}

TEST(Batch, Shapes) {
  const std::vector<std::pair<std::string, Shape>> cases = {
      {"INSERT t (a) VALUES (?)", Shape::plain_insert},
      {";SET NOCOUNT ON; INSERT t VALUES (?);", Shape::plain_insert},
      {"UPDATE dbo.t SET a = ? WHERE id = ? AND b = 5", Shape::key_filter},
      {"INSERT t VALUES ((SELECT MAX(a) FROM u WHERE b = ?))", Shape::other},
      {"DELETE u WHERE a < ?; INSERT t VALUES (?)", Shape::other},
      {"EXEC('DELETE u'); INSERT t VALUES (?)", Shape::other},
      {"EXEC sp_executesql ?; INSERT t VALUES (?)", Shape::other},
      {"DELETE FROM t WHERE id = ? OR b = ?", Shape::other},
      {"INSERT dbo.t (a, b) VALUES (dbo.next_id(), ISNULL(?, GETDATE()))", Shape::plain_insert},
      {"INSERT t VALUES (1), (dbo.count_orders(?))", Shape::other},
      {"UPDATE dbo.t SET a = a + ?, b = dbo.f(1) WHERE id = ?", Shape::key_filter},
      {"UPDATE t SET b = 1, a = IIF(? = 1, [dbo].[f](a), 0) WHERE id = 7", Shape::other},
  };
  for (const auto& [text, shape] : cases) EXPECT_EQ(read(text)->shape, shape) << text;
}

TEST(Batch, ALongValueIsNotMultiplied) {
  const std::string value = repeated("x", 100'000);
  const auto batch = read(fmt::format("EXEC sp_executesql N'SELECT 1{}', N'@a varchar(max)', '{}'",
                                      repeated(", @a", 300), value));
  EXPECT_LT(copies(*batch).at(0).size(), 20 * value.size());

  const auto options = read(fmt::format("SET LANGUAGE '{}'", value))->session_changes;
  EXPECT_EQ(options.at(0).option.value, std::nullopt);
}

}  // namespace
}  // namespace costfence::engines::sqlserver
