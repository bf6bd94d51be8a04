#include "gate/verdict.h"

#include <gtest/gtest.h>

namespace costfence::gate {
namespace {

const policy::Settings fifty{.max_cost = 50};
const policy::Settings trusting{.max_cost = 50, .unpriced = policy::Unpriced::allow};
const plan::Advice loop{"it loops", "use one statement"};

plan::Plan top_above_filtered_scan(double full_cost) {
  plan::Plan plan{.cost = 1};
  plan.nodes.push_back({.kind = plan::Kind::top, .children = {1}});
  plan.nodes.push_back({.kind = plan::Kind::scan,
                        .parent = 0,
                        .own_cost = 1,
                        .full_cost = full_cost,
                        .filters = true});
  return plan;
}

TEST(Verdict, TheLimitItselfIsAllowed) {
  EXPECT_EQ(decide({.cost = 50}, fifty).decision, Decision::allow);
  const Verdict over = decide({.cost = 50.01}, fifty);
  EXPECT_EQ(over.decision, Decision::over_limit);
  EXPECT_EQ(over.cost, 50.01);
  EXPECT_TRUE(over.refuses());
}

TEST(Verdict, NoPriceIsRefusedUnlessThePolicyAllowsIt) {
  const Verdict verdict = decide({.unpriced = loop}, fifty);
  EXPECT_EQ(verdict.decision, Decision::unpriced);
  EXPECT_TRUE(verdict.refuses());
  EXPECT_EQ(decide({.unpriced = loop}, trusting).decision, Decision::allow);
}

TEST(Verdict, OverTheLimitComesBeforeUnpriced) {
  EXPECT_EQ(decide({.cost = 51, .unpriced = loop}, fifty).decision, Decision::over_limit);
  EXPECT_EQ(decide({.cost = 51, .unpriced = loop}, trusting).decision, Decision::over_limit);
}

TEST(Verdict, WhatIsCheapOnlyWithLuckGetsTheLeash) {
  EXPECT_EQ(decide(top_above_filtered_scan(50), fifty).decision, Decision::allow);
  const Verdict verdict = decide(top_above_filtered_scan(51), fifty);
  EXPECT_EQ(verdict.decision, Decision::leash);
  EXPECT_FALSE(verdict.refuses());
}

TEST(Verdict, CostlyMetadataGetsTheLeash) {
  const Verdict verdict = decide({.cost = 900, .metadata = true}, fifty);
  EXPECT_EQ(verdict.decision, Decision::leash);
  EXPECT_TRUE(verdict.metadata);
}

TEST(Verdict, MetadataDoesNotCoverForWhatIsUnpriced) {
  const Verdict verdict = decide({.unpriced = loop, .metadata = true}, fifty);
  EXPECT_EQ(verdict.decision, Decision::unpriced);
  EXPECT_FALSE(verdict.metadata);
}

TEST(Verdict, ThePlanIsKeptOnlyToBeExplained) {
  EXPECT_EQ(decide({.cost = 1}, fifty).plan, nullptr);
  EXPECT_NE(decide({.cost = 51}, fifty).plan, nullptr);
  EXPECT_NE(decide(top_above_filtered_scan(51), fifty).plan, nullptr);
}

TEST(TimeLimit, TheLeashIsTheShorterLimitAndZeroIsNone) {
  const auto limit = [](Decision decision, double max, double leash) {
    return time_limit(decision, {.max_seconds = Seconds{max}, .leash_seconds = Seconds{leash}})
        .count();
  };
  EXPECT_EQ(limit(Decision::allow, 30, 5), 30);
  EXPECT_EQ(limit(Decision::allow, 0, 5), 0);
  EXPECT_EQ(limit(Decision::leash, 30, 5), 5);
  EXPECT_EQ(limit(Decision::leash, 2, 5), 2);
  EXPECT_EQ(limit(Decision::leash, 0, 5), 5);
  EXPECT_EQ(limit(Decision::leash, 30, 0), 30);
  EXPECT_EQ(limit(Decision::leash, 0, 0), 0);
}

}  // namespace
}  // namespace costfence::gate
