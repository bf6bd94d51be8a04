// Plans from real SQL Servers, which are kept beside the repository rather than in it.

#include <gmock/gmock.h>

#include <clocale>
#include <locale>
#include <sstream>

#include "engines/sqlserver/showplan.h"
#include "plan/figures.h"
#include "support/scope_exit.h"
#include "unit/scratch.h"

namespace costfence::engines::sqlserver {
namespace {

class RealShowplans : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(folder_)) GTEST_SKIP() << folder_ << " is absent";
  }

  plan::Plan read(const std::string& file) {
    return read_showplan(read_file(folder_ + file, max_showplan_bytes));
  }

  void expect_every_cost() {
    constexpr std::size_t root_cost_column = 7;
    std::istringstream table(read_file(folder_ + "expected.tsv", 1 << 20));
    std::string line;
    std::getline(table, line);
    int plans = 0;
    for (; std::getline(table, line); ++plans) {
      std::vector<std::string> cells;
      std::istringstream row(line);
      for (std::string cell; std::getline(row, cell, '\t');) cells.push_back(cell);
      const double expected = parse_number(cells.at(root_cost_column)).value();
      const plan::Plan plan = read(cells[0]);
      EXPECT_NEAR(plan.cost, expected, expected * 1e-6) << cells[0];
      EXPECT_GE(cost_if_unlucky(plan), plan.cost) << cells[0];
      if (cells.back().find("unplanned_statement") != std::string::npos) {
        EXPECT_TRUE(plan.unpriced) << cells[0];
      }
    }
    EXPECT_GE(plans, 111);
  }

 private:
  std::string folder_ = COSTFENCE_SOURCE_DIR "/../shared/showplans/";
};

TEST_F(RealShowplans, CostWhatTheirRootsCost) { expect_every_cost(); }

TEST_F(RealShowplans, CostTheSameWhereTheDecimalMarkIsAComma) {
  const ScratchFolder folder;
  const ScopedVariable locales("LOCPATH", folder.path());
  const std::string compile = "localedef -i de_DE -f ISO-8859-1 '" + folder.path("comma") + "'";
  ASSERT_EQ(std::system(compile.c_str()), 0) << "needs the locales package";

  struct Comma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  std::locale::global(std::locale(std::locale::classic(), new Comma));
  const ScopeExit restore([] { std::locale::global(std::locale::classic()); });
  ASSERT_NE(std::setlocale(LC_NUMERIC, "comma"), nullptr);
  ASSERT_STREQ(std::localeconv()->decimal_point, ",");

  expect_every_cost();
  EXPECT_EQ(plan::format_cost(1.5), "1.5");
}

TEST_F(RealShowplans, ThatAreCheapOnlyByLuckAreFound) {
  for (const std::string name : {"top_above_scan_plan", "missing-join-predicate"}) {
    const plan::Plan plan = read("performance-studio/" + name + ".sqlplan");
    EXPECT_LT(plan.cost, 50) << name;
    EXPECT_GT(cost_if_unlucky(plan), 50) << name;
  }
  const plan::Plan no_goal = read("performance-studio/convert_implicit_plan.sqlplan");
  EXPECT_EQ(cost_if_unlucky(no_goal), no_goal.cost);
}

TEST_F(RealShowplans, AreClassified) {
  EXPECT_FALSE(read("html-query-plan/many_lines2.sqlplan").unpriced);
  EXPECT_THAT(read("html-query-plan/Keyset_Cursor.sqlplan").unpriced.value().cause,
              testing::HasSubstr("WHILE"));
  EXPECT_TRUE(read("html-query-plan/StmtUseDb.sqlplan").changes_database);
  EXPECT_TRUE(read("sqltoolsservice/TestShowPlan.sqlplan").metadata);
  EXPECT_THAT(key_access(read("performance-studio/key_lookup_plan.sqlplan")).value().columns,
              testing::ElementsAre("Reputation"));
  const plan::Plan year = read("performance-studio/non_sargable_function_plan.sqlplan");
  EXPECT_FALSE(year.metadata);
}

}  // namespace
}  // namespace costfence::engines::sqlserver
