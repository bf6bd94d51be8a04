#include <gmock/gmock.h>

#include "plan/wording.h"
#include "support/text.h"
#include "unit/plan/fixtures.h"

namespace costfence::plan::fixtures {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using enum FindingKind;
using enum Catalog;

class Findings : public testing::Test, protected Shop {
 protected:
  Advice advice(FindingKind kind, Catalog catalog) const {
    return guide(with(kind), limit, facts(catalog)).advice;
  }
};

TEST_F(Findings, EachLeadsForItsPlanAndNamesTableColumnAndRows) {
  const std::tuple<FindingKind, const char*, const char*> cases[] = {
      {cross_join, "", "80M rows"},
      {or_join, "buyer", "4 rows"},
      {repeated_subquery, "buyer", "5000 rows"},
      {implicit_conversion, "day", "20M rows"},
      {function_on_column, "day", "20M rows"},
      {leading_wildcard, "day", "20M rows"},
      {mass_write, "", "20M rows"},
      {no_partition_filter, "", "20M rows"},
      {unindexed_filter, "day", "20M rows"},
      {unfiltered_scan, "", "20M rows"},
      {large_sort, "day", "20M rows"},
      {wide_select, "", "90K rows"},
      {lucky_top, "day", "20M rows"}};
  static_assert(std::extent_v<decltype(cases)> == finding_kinds);
  for (const auto& [kind, column, rows] : cases) {
    for (const Catalog catalog : {unknown, not_indexed, no_index}) {
      SCOPED_TRACE(name_of(kind));
      const Guidance guidance = guide(with(kind), limit, facts(catalog));
      const Finding& first = guidance.findings.at(0);
      EXPECT_EQ(name_of(first.kind), name_of(kind));
      EXPECT_EQ(first.table, orders);
      EXPECT_EQ(first.column, column);
      EXPECT_GT(first.share, 0.9);
      EXPECT_EQ(guidance.advice, first.advice);
      EXPECT_THAT(first.advice.cause, testing::AllOf(HasSubstr("dbo.orders"), HasSubstr(rows)));
    }
  }
}

TEST_F(Findings, NeverAdviseTopOrAnIndexAndOwnUpToNarrowing) {
  for (int kind = 0; kind < finding_kinds; ++kind) {
    for (const Catalog catalog : catalogs) {
      for (const Finding& finding :
           guide(with(FindingKind(kind)), limit, facts(catalog)).findings) {
        const std::string& fix = finding.advice.fix;
        EXPECT_THAT(upper(fix), Not(ContainsRegex("TOP|LIMIT|FETCH|(CREATE|ADD AN) INDEX")));
        if (testing::Value(fix, ContainsRegex("narrow|filter (on|the|that) .|match the start"))) {
          EXPECT_THAT(fix, HasSubstr(", which changes "));
        }
      }
    }
  }
}

TEST_F(Findings, PromiseARewriteOnlyWhereAnIndexServesIt) {
  EXPECT_EQ(advice(function_on_column, indexed).fix,
            "compare the column itself: day >= '20260101' AND day < '20270101'");
  for (const FindingKind kind : {function_on_column, implicit_conversion, leading_wildcard}) {
    EXPECT_EQ(advice(kind, unknown).fix, "if it is indexed, " + advice(kind, indexed).fix);
    // Neither an index's second key nor a partial index counts.
    EXPECT_EQ(advice(kind, not_indexed).fix,
              "no index starts with day, so a rewrite alone will not help; filter on an indexed "
              "column (id, buyer), which changes the answer");
    EXPECT_THAT(advice(kind, no_index).fix, HasSubstr("will not help; tell the operator"));
  }
}

TEST_F(Findings, NameTheColumnsThatNarrow) {
  for (const FindingKind kind : {unfiltered_scan, unindexed_filter, large_sort, lucky_top}) {
    EXPECT_THAT(advice(kind, not_indexed).fix, HasSubstr("an indexed column (id, buyer)"));
    EXPECT_THAT(advice(kind, unknown).fix, HasSubstr("an indexed column, "));
    EXPECT_THAT(advice(kind, no_index).fix, Not(HasSubstr("indexed column")));
  }
  EXPECT_THAT(advice(unfiltered_scan, partitioned).fix, HasSubstr("(day, id, buyer)"));
  EXPECT_THAT(advice(no_partition_filter, partitioned).fix, HasSubstr("partition column (day)"));
  EXPECT_THAT(advice(mass_write, indexed).fix, HasSubstr("one range of id at a time"));
  EXPECT_THAT(advice(mass_write, no_index).fix, Not(HasSubstr("in parts")));
}

TEST_F(Findings, BlameBreadthOnlyWhereTheFilterIsBroad) {
  Plan plan = with(unindexed_filter);
  plan.nodes[0].rows = 1.9e7;
  EXPECT_THAT(guide(plan, limit).advice.cause, HasSubstr("keeps most rows"));
  EXPECT_THAT(guide(plan, limit, facts(indexed)).advice.cause, HasSubstr("too broad"));
  plan.nodes[0].rows = 7;
  EXPECT_THAT(guide(plan, limit, facts(indexed)).advice.cause, HasSubstr("is not used"));
}

TEST_F(Findings, ASeekOnAnIndexsLaterKeyIsNotBlamedOnBreadth) {
  const auto seek_on = [&](const Column& column) {
    const Node seek{.kind = Kind::seek,
                    .table = orders,
                    .rows = 596,
                    .own_cost = 400,
                    .key = compare(of(column), "=", value("7"))};
    TableFacts known{.indexes = {{"both", {buyer.name, seller.name}}}};
    const auto catalog = [&](const Table&) { return std::make_shared<TableFacts>(known); };
    return guide(statement({seek}), limit, catalog).advice;
  };
  EXPECT_EQ(seek_on(seller),
            (Advice{"no index of dbo.orders starts with seller, so a whole index is searched to "
                    "find 596 rows",
                    "also filter on an indexed column (buyer), which changes the answer"}));
  EXPECT_THAT(seek_on(buyer).cause, HasSubstr("so broad"));
}

TEST_F(Findings, ACrossJoinIsGivenItsForeignKey) {
  EXPECT_EQ(advice(cross_join, indexed).fix,
            "join them on their foreign key: orders.buyer = accounts.id");
  EXPECT_THAT(advice(cross_join, unknown).fix, HasSubstr("add the condition"));
  EXPECT_THAT(guide(with(cross_join), limit, facts(indexed, 16)).advice.fix,
              HasSubstr("all 16 columns of bought"));
  EXPECT_THAT(guide(loop(compare(of(buyer), "<", of(account))), limit).advice.fix,
              HasSubstr("changes the answer"));
}

TEST_F(Findings, AJoinWithoutAConditionOfItsOwnIsOftenNoCrossJoin) {
  std::vector<Plan> plans(3, with(cross_join));
  plans[0].nodes[1].rows = 1;
  plans[1].nodes[0].correlated = true;
  plans[2].nodes[1].key = compare(of(account), "=", value("5"));
  plans[2].nodes[2].key = compare(of(buyer), "=", value("5"));
  for (const Plan& plan : plans) {
    for (const Finding& finding : guide(plan, limit).findings) EXPECT_NE(finding.kind, cross_join);
  }
}

TEST_F(Findings, OneConstantOnBothSidesIsAJoinOnlyOnTheirKeys) {
  const auto holding = [&](const Column& left, const Column& right, Catalog catalog) {
    Plan plan = with(cross_join);
    plan.nodes[1].filter = compare(of(left), "=", value("1"));
    plan.nodes[2].filter = compare(of(right), "=", value("1"));
    return guide(plan, limit, facts(catalog)).advice;
  };
  const Column open_account{accounts, "", "active"};
  const Column open_order{orders, "", "active"};
  EXPECT_EQ(holding(open_account, open_order, indexed),
            (Advice{"dbo.accounts (4 rows) and dbo.orders (20M rows) are joined with no condition, "
                    "only filtered on the same value (active), which makes 80M rows",
                    "join them on their foreign key: orders.buyer = accounts.id, which changes the "
                    "answer"}));
  EXPECT_THAT(holding(open_account, open_order, unknown).fix, HasSubstr("add the condition"));
  EXPECT_THAT(holding(account, buyer, indexed).cause, Not(HasSubstr("no condition")));
}

TEST_F(Findings, AnAntiJoinIsNotInOnlyIfItLooksForNulls) {
  const auto fix_for = [&](Expression condition, Expression in_list) {
    Plan plan = statement({{.kind = Kind::join,
                            .rows = 50,
                            .own_cost = 9,
                            .filter = std::move(condition),
                            .loops = true,
                            .not_in = true},
                           scan(accounts, 0, {}, 5000, 2),
                           scan(orders, 0, std::move(in_list))});
    plan.nodes[2].executions = 5000;
    return guide(plan, limit).advice.fix;
  };
  const auto is_null = [](const Column& column) {
    return term(Term::Kind::comparison, "IS", {of(column)});
  };
  const Expression bought = compare(of(buyer), "=", of(account));
  for (const std::string& fix : {fix_for({}, is_null(buyer)), fix_for(is_null(account), {}),
                                 fix_for(compare(of(account), "IS", value("NULL")), {}),
                                 fix_for(either(is_null(buyer), bought), {})})
    EXPECT_THAT(fix, HasSubstr("use NOT EXISTS"));
  for (const std::string& fix : {fix_for(bought, {}), fix_for(bought, is_null(day)),
                                 fix_for(compare(of(buyer), "IS", of(account)), {})})
    EXPECT_THAT(fix, HasSubstr("compute it once, with GROUP BY buyer"));
  EXPECT_THAT(fix_for(either(bought, both(is_null(buyer), is_null(account))), {}),
              Not(HasSubstr("NOT EXISTS")));
}

TEST_F(Findings, ASmallOneNeverDisplacesTheCostliestOperator) {
  Plan plan = with(function_on_column);
  plan.append(
      statement({{.kind = Kind::remote, .name = "Remote Query", .rows = 5e6, .own_cost = 4000}}));
  const Guidance guidance = guide(plan, limit);
  EXPECT_EQ(guidance.findings.at(0).kind, function_on_column);
  EXPECT_EQ(guidance.advice.cause, "the costliest step is Remote Query, over 5M rows");
}

TEST_F(Findings, AnyOperatorIsDescribedBrieflyAndWithoutTop) {
  const std::string name = "line\nbreak" + std::string(500, 'x');
  for (int kind = 0; kind <= int(Kind::other); ++kind) {
    const Plan plan = statement(
        {{.kind = Kind(kind), .name = name, .table = Table{"", name, name}, .own_cost = 99}});
    const auto [cause, fix] = guide(plan, limit, {}, 330).advice;
    EXPECT_LE(cause.size() + fix.size(), 330);
    EXPECT_THAT(cause, Not(HasSubstr("\n")));
    EXPECT_THAT(upper(fix), Not(ContainsRegex("TOP|LIMIT")));
  }
}

// Work that grew with the square of these plans' size would not end in a test's time.
TEST_F(Findings, HugePlansTakeBoundedWorkForEachOperator) {
  constexpr std::size_t size = 20'000;
  std::vector<Node> joins;
  std::vector<Node> chain;
  for (std::size_t i = 0; i < size; ++i) {
    const std::string name = "t" + std::to_string(i);
    joins.push_back({.kind = Kind::join,
                     .parent = i > 0 ? std::optional(2 * i - 2) : std::nullopt,
                     .rows = 100,
                     .own_cost = 1,
                     .loops = true});
    joins.push_back(scan({"shop", "dbo", name}, 2 * i, {}, 2, 1));
    chain.push_back({.parent = i > 0 ? std::optional(i - 1) : std::nullopt,
                     .filter = compare(call("ABS", {of({orders, "", name})}), "=", value("1"))});
  }
  chain.push_back(scan(orders, size - 1));
  int look_ups = 0;
  const FactSource counted = [&](const Table&) {
    ++look_ups;
    return nullptr;
  };
  EXPECT_EQ(guide(statement(std::move(joins)), limit, counted).findings.at(0).kind, cross_join);
  EXPECT_LE(look_ups, 16);
  const auto findings = guide(statement(std::move(chain)), limit).findings;
  EXPECT_THAT(findings.size(), testing::AllOf(testing::Gt(0), testing::Le(max_terms)));
}

TEST(Names, AreQuotedUnlessPlain) {
  const Wording words(48, false);
  EXPECT_EQ(words.name("Order_Date"), "Order_Date");
  EXPECT_EQ(words.name("Order"), "\"Order\"");
  EXPECT_EQ(words.name("a\". Fix:\nb"), "\"a\"\". Fix: b\"");
  EXPECT_EQ(Wording(48, true).name("Day"), "\"Day\"");
}

}  // namespace
}  // namespace costfence::plan::fixtures
