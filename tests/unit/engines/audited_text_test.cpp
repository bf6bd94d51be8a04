// Masking belongs to the audit layer, but takes a dialect's lexer to try.
#include <gtest/gtest.h>

#include "audit/statement_text.h"
#include "engines/postgresql/lexer.h"
#include "engines/sqlserver/lexer.h"

namespace costfence::audit {
namespace {

Masked tsql(std::string_view text) { return mask(engines::sqlserver::lex(text).tokens, true); }
std::string standard(std::string_view text, bool known) {
  return mask(engines::postgresql::lex(text).tokens, known).sql;
}
std::string intent(std::string_view text) {
  return intent_of(engines::sqlserver::lex(text).tokens);
}

TEST(AuditedText, MasksEveryKindOfLiteral) {
  EXPECT_EQ(tsql("SELECT N'it''s',\r\n 0xAB, 1.5e3, [a 1] -- 'x'\n WHERE a='open").sql,
            "SELECT ?, ?, ?, [a 1] WHERE a=?");
  EXPECT_EQ(tsql("EXEC('SELECT ''x''')").sql, "EXEC(?)");
  EXPECT_EQ(standard("SELECT $a$x$a$, E'\\'x', 0x1F, 1_000, \"Name\"", true),
            "SELECT ?, ?, ?, ?, \"Name\"");
}

TEST(AuditedText, MasksMoreInAnUnknownDialect) {
  EXPECT_EQ(standard("SELECT \"secret\", 'a\\'secret', 5", false), "SELECT ?, ? ...");
  EXPECT_EQ(standard("SELECT a # it's secret", false), "SELECT a # ...");
}

TEST(AuditedText, IsCutAtItsLimit) {
  EXPECT_EQ(tsql(std::string(100'000, 'a')).sql.size(), max_sql_bytes);
}

TEST(AuditedText, HasOneFingerprintForEachShape) {
  const auto same = [](std::string_view a, std::string_view b) {
    return tsql(a).fingerprint == tsql(b).fingerprint;
  };
  EXPECT_TRUE(
      same("select a from t where b in (1)", "/* x */ SELECT a\nFROM t WHERE b IN (?, -2, 'c');"));
  EXPECT_TRUE(same("INSERT t VALUES (1, 2)", "INSERT t VALUES (3, NULL), (5, 6), (7, 8)"));
  EXPECT_FALSE(same("SELECT a FROM t", "SELECT a FROM u"));
  EXPECT_FALSE(same("SELECT a - 1", "SELECT a + 1"));
}

TEST(AuditedText, TakesTheIntentFromALeadingCommentOnly) {
  EXPECT_EQ(intent(" /* from the planner */\n-- INTENT:  top\tcustomers \nSELECT 1"),
            "top customers");
  EXPECT_EQ(intent("/**/ /*intent:a*/SELECT 1"), "a");
  EXPECT_EQ(intent("SELECT 1 /* intent: late */"), "");
  EXPECT_EQ(intent("/*"), "");
}

}  // namespace
}  // namespace costfence::audit
