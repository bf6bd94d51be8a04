#include "plan/plan.h"

#include <gmock/gmock.h>

namespace costfence::plan {
namespace {

using testing::ElementsAre;

Table orders() { return {"shop", "dbo", "orders"}; }
Table accounts() { return {"shop", "dbo", "accounts"}; }

// One statement of cost 1. Each node names its parent.
Plan plan_of(std::vector<Node> nodes) {
  for (std::size_t i = 1; i < nodes.size(); ++i) nodes[*nodes[i].parent].children.push_back(i);
  return {.nodes = std::move(nodes), .statements = 1, .cost = 1};
}

Node step(Kind kind, std::optional<std::size_t> parent = {}, bool filters = false) {
  return {.kind = kind, .parent = parent, .filters = filters};
}

// Adds 100 to the cost if it is read to its end.
Node scan(std::optional<std::size_t> parent, bool filters = false) {
  return {.kind = Kind::scan,
          .table = orders(),
          .parent = parent,
          .own_cost = 0.5,
          .full_cost = 100.5,
          .filters = filters};
}

Node on(Kind kind, Table table, std::optional<std::size_t> parent,
        std::vector<std::string> key = {}) {
  return {
      .kind = kind, .table = std::move(table), .parent = parent, .equality_key = std::move(key)};
}

TEST(Append, KeepsTreesApartAndTheFirstAdvice) {
  Plan whole;
  for (const char* cause : {"first", "second"}) {
    Plan part = plan_of({step(Kind::top), scan(0, true)});
    part.unpriced = Advice{cause, "fix"};
    part.changes_database = whole.statements == 0;
    whole.append(std::move(part));
  }
  EXPECT_EQ(whole.cost, 2);
  EXPECT_EQ(whole.unpriced->cause, "first");
  EXPECT_TRUE(whole.changes_database);
  EXPECT_EQ(whole.nodes.at(2).parent, std::nullopt);
  EXPECT_THAT(whole.nodes.at(2).children, ElementsAre(3));
  EXPECT_EQ(whole.nodes.at(3).parent, 2);
  EXPECT_EQ(cost_if_unlucky(whole), 202);
}

TEST(Append, IsMetadataOnlyIfAllTheWorkIs) {
  Plan whole;
  whole.append({.statements = 1, .metadata = true});
  whole.append({});
  EXPECT_TRUE(whole.metadata);
  whole.append({.statements = 1});
  whole.append({.statements = 1, .metadata = true});
  EXPECT_FALSE(whole.metadata);
}

TEST(Unlucky, AScanThatStopsForCertainKeepsItsCost) {
  EXPECT_EQ(cost_if_unlucky(plan_of({step(Kind::top), step(Kind::other, 0), scan(1)})), 1);
  EXPECT_EQ(cost_if_unlucky(plan_of(
                {step(Kind::top), step(Kind::join, 0), scan(1), on(Kind::lookup, orders(), 1)})),
            1);
  EXPECT_EQ(cost_if_unlucky(plan_of(
                {step(Kind::top), step(Kind::other, 0, true), step(Kind::top, 1), scan(2)})),
            1);
}

TEST(Unlucky, AnyFilterBetweenTopAndScanCounts) {
  EXPECT_EQ(cost_if_unlucky(plan_of({step(Kind::top), scan(0, true)})), 101);
  EXPECT_EQ(cost_if_unlucky(plan_of({step(Kind::top, {}, true), scan(0)})), 101);
  EXPECT_EQ(cost_if_unlucky(plan_of({step(Kind::top), step(Kind::other, 0, true), scan(1)})), 101);
  EXPECT_EQ(cost_if_unlucky(plan_of({step(Kind::top), step(Kind::join, 0), scan(1), scan(1)})),
            201);
  EXPECT_EQ(cost_if_unlucky(plan_of(
                {step(Kind::top), step(Kind::join, 0), scan(1), step(Kind::lookup, 1, true)})),
            101);
}

TEST(Unlucky, ExistsIsARowGoal) {
  const Node exists{.kind = Kind::join, .stops_at_match = true};
  EXPECT_EQ(cost_if_unlucky(plan_of({exists, step(Kind::constants, 0), scan(0)})), 1);
  EXPECT_EQ(cost_if_unlucky(plan_of({exists, step(Kind::constants, 0), scan(0, true)})), 101);
}

TEST(Unlucky, ARowGoalThatNothingEnforcesSavesNothing) {
  Node fast = scan({});
  EXPECT_EQ(cost_if_unlucky(plan_of({fast})), 1);
  fast.row_goal = true;
  EXPECT_EQ(cost_if_unlucky(plan_of({fast})), 101);
}

TEST(KeyAccess, OneSeekWithItsLookupWriteAndChecks) {
  const KeyAccess by_id{orders(), {"id"}};
  EXPECT_EQ(key_access(plan_of({on(Kind::write, orders(), {}, {"id"})})), by_id);
  EXPECT_EQ(key_access(plan_of({step(Kind::join), on(Kind::seek, orders(), 0, {"id"}),
                                on(Kind::lookup, orders(), 0)})),
            by_id);
  EXPECT_EQ(key_access(plan_of({step(Kind::check), step(Kind::join, 0),
                                on(Kind::write, orders(), 1), on(Kind::seek, orders(), 2, {"id"}),
                                on(Kind::seek, accounts(), 1, {"id"})})),
            by_id);
}

TEST(KeyAccess, NothingElse) {
  const Node seek = on(Kind::seek, orders(), 0, {"id"});
  const Node other_seek = on(Kind::seek, accounts(), 0, {"id"});
  Node repeated = seek;
  repeated.executions = 2;
  const std::vector<Node> cases[] = {
      {on(Kind::seek, orders(), {})},
      {on(Kind::write, orders(), {})},
      {step(Kind::other), repeated},
      {step(Kind::join), seek, seek},
      {step(Kind::join), seek, scan(0)},
      {step(Kind::join), step(Kind::constants, 0), seek},
      {step(Kind::check), seek, other_seek},
      {on(Kind::write, accounts(), {}), seek},
      {step(Kind::check), on(Kind::write, orders(), 0, {"id"}), scan(0)},
      {on(Kind::write, orders(), {}), seek, step(Kind::check, 0), on(Kind::seek, accounts(), 2)},
  };
  for (const auto& nodes : cases) EXPECT_EQ(key_access(plan_of(nodes)), std::nullopt);

  Plan two = plan_of({step(Kind::other), seek});
  two.statements = 2;
  EXPECT_EQ(key_access(two), std::nullopt);
}

}  // namespace
}  // namespace costfence::plan
