// PostgreSQL's EXPLAIN, from its XML to the advice.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "engines/postgresql/explain.h"
#include "plan/findings.h"

namespace costfence::engines::postgresql {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string node(std::string_view type, double cost, double rows, std::string_view fields = "",
                 std::string_view inputs = "") {
  return fmt::format(
      "<Plan><Node-Type>{}</Node-Type><Total-Cost>{}</Total-Cost><Plan-Rows>{}</Plan-Rows>{}"
      "<Plans>{}</Plans></Plan>",
      type, cost, rows, fields, inputs);
}

std::string of(std::string_view table, std::string_view alias, std::string_view filter) {
  return fmt::format(
      "<Relation-Name>{}</Relation-Name><Schema>public</Schema><Alias>{}</Alias><Filter>{}</"
      "Filter>",
      table, alias, filter);
}

std::string scan(std::string_view filter) {
  return node("Seq Scan", 5000, 1, of("t", "t", filter));
}

plan::Plan read(std::string_view root, std::string_view statement = "SELECT 1") {
  return read_explain(fmt::format("<explain><Query>{}</Query></explain>", root), statement);
}

plan::Advice advise(const plan::Plan& plan, const plan::TableFacts& facts) {
  return plan::guide(
             plan, 100,
             [&](const plan::Table&) { return std::make_shared<const plan::TableFacts>(facts); })
      .advice;
}

plan::TableFacts indexed(bool serves_like = true) {
  return {.indexes = {{.name = "i", .keys = {"k"}, .serves_like = serves_like}}, .rows = 2e6};
}

std::string partitions(int count) {
  std::string parts;
  for (int i = 1; i <= count; ++i) {
    parts +=
        node("Seq Scan", 1000, 1,
             of(fmt::format("part{}", i), fmt::format("e_{}", i), fmt::format("(e_{}.x = 1)", i)));
  }
  return node("Append", count * 1000, count, "", parts);
}

TEST(ExplainReader, RefusesWhatHasNoPrice) {
  EXPECT_THROW(read_explain("<explain><Query>", ""), plan::Unreadable);
  EXPECT_THROW(read_explain("<other/>", ""), plan::Unreadable);
  EXPECT_THROW(read(""), plan::Unreadable);
  EXPECT_THROW(read("<Plan><Node-Type>Result</Node-Type></Plan>"), plan::Unreadable);
  EXPECT_THROW(read(node("Result", -1, 1)), plan::Unreadable);
}

TEST(ExplainReader, SizesAFilteredScanOnlyFromTheCatalog) {
  const auto plan = read(scan("(t.x = 1)"));
  EXPECT_THAT(advise(plan, indexed()).cause, HasSubstr("2M rows are scanned to keep 1 row"));
  EXPECT_THAT(advise(plan, {}).cause, HasSubstr("the whole table is scanned"));
  EXPECT_THAT(plan::guide(plan, 100).advice.cause, HasSubstr("the whole table is scanned"));
}

TEST(ExplainReader, TakesTheRowsReadFromABitmap) {
  const auto plan = read(node("Bitmap Heap Scan", 900, 3, of("t", "t", "(t.x = 1)"),
                              node("Bitmap Index Scan", 50, 7000)));
  ASSERT_EQ(plan.nodes.size(), 1);
  EXPECT_EQ(plan.nodes[0].rows_read, 7000);
  EXPECT_FALSE(plan.nodes[0].rows_read_unknown);
}

TEST(ExplainReader, ReportsPartitionsAsTheirParent) {
  const plan::TableFacts facts{.partition_columns = {"day"},
                               .rows = 1e6,
                               .whole = plan::Table{"", "public", "events"},
                               .partitions = 3};
  EXPECT_EQ(advise(read(partitions(3)), facts).cause,
            "public.events has no filter on its partition column, so every partition is searched "
            "and 3M rows are scanned");
  EXPECT_THAT(advise(read(partitions(2)), facts).cause,
              HasSubstr("filter on public.events (x), so 2M rows"));
  EXPECT_THAT(advise(read(partitions(3)), indexed()).cause, HasSubstr("public.part1"));
}

TEST(ExplainReader, PromisesLikeOnlyWhereAnIndexServesIt) {
  for (const char* filter : {"(\"left\"(t.k, 2) = 'ab'::text)", "(t.k ~~ '%ab'::text)"}) {
    EXPECT_THAT(advise(read(scan(filter)), indexed()).fix, HasSubstr("LIKE 'ab"));
    EXPECT_THAT(advise(read(scan(filter)), indexed(false)).fix, HasSubstr("cannot serve LIKE"));
  }
}

TEST(ExplainReader, RewritesAKeyOnlyWhereTheRowsAreTheSame) {
  const auto fix = [](std::string_view filter, std::string_view statement = "") {
    return advise(read(scan(filter), statement), indexed()).fix;
  };
  EXPECT_THAT(fix("((t.k)::numeric = 5.0)"), testing::EndsWith(": k = 5"));
  EXPECT_THAT(fix("((t.k)::numeric = 5.5)"), Not(HasSubstr("k =")));
  EXPECT_THAT(fix("((t.k)::text = '5'::text)", "k::text"), testing::EndsWith(": k = '5'"));
  EXPECT_THAT(fix("((t.k)::text = '05'::text)", "k::text"), Not(HasSubstr("k =")));
}

}  // namespace
}  // namespace costfence::engines::postgresql
