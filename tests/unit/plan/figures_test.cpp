#include "plan/figures.h"

#include <gtest/gtest.h>

namespace costfence::plan {
namespace {

TEST(Figures, Costs) {
  const std::pair<double, const char*> cases[] = {
      {0, "0"},       {0.0032831, "0.00328"}, {1.5, "1.5"},           {2.2649, "2.26"},
      {50, "50"},     {99.97, "100"},         {999.7, "1000"},        {3097.52, "3098"},
      {412.2, "412"}, {999'999, "999999"},    {1.24148e7, "1.24e+07"}};
  for (const auto& [cost, text] : cases) EXPECT_EQ(format_cost(cost), text);
}

TEST(Figures, ACostNeverLooksEqualToALimitThatItExceeds) {
  EXPECT_EQ(format_cost(50.0213, 50), "50.02");
  EXPECT_EQ(format_cost(3097.04, 3097), "3097.04");
  EXPECT_EQ(format_cost(412.2, 50), "412");
  EXPECT_EQ(format_cost(50, 50), "50");
}

TEST(Figures, Rows) {
  EXPECT_EQ(format_rows(1.07), "1 row");
  EXPECT_EQ(format_rows(9999), "9999 rows");
  EXPECT_EQ(format_rows(400'000), "400K rows");
  EXPECT_EQ(format_rows(999'999), "1M rows");
  EXPECT_EQ(format_rows(17'142'200), "17.1M rows");
  EXPECT_EQ(format_rows(2.5e13), "2.5e+13 rows");
}

}  // namespace
}  // namespace costfence::plan
