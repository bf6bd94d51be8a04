#include <gtest/gtest.h>

#include <fstream>
#include <random>
#include <vector>

#include "properties/properties.h"

namespace costfence::properties {
namespace {

std::vector<std::string> fragments() {
  std::ifstream file(COSTFENCE_SOURCE_DIR "/tests/properties/fragments.txt");
  std::vector<std::string> all;
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with('"')) continue;
    std::string& fragment = all.emplace_back(line.substr(1, line.size() - 2));
    for (std::size_t at = 0; (at = fragment.find("\\x", at)) != std::string::npos; ++at) {
      fragment.replace(at, 4, 1, static_cast<char>(std::stoi(fragment.substr(at + 2, 2), {}, 16)));
    }
  }
  return all;
}

void try_on_random_text(void (*property)(std::string_view), std::size_t random_first_bytes = 0) {
  const auto pieces = fragments();
  ASSERT_FALSE(pieces.empty());
  std::mt19937 random(20270102);
  for (int round = 0; round < 20000; ++round) {
    std::string text;
    while (text.size() < random_first_bytes) text += static_cast<char>(random());
    for (auto count = random() % 12; count > 0; --count) text += pieces[random() % pieces.size()];
    ASSERT_NO_THROW(property(text)) << testing::PrintToString(text);
  }
}

TEST(Properties, NoTextHidesAQueryFromPricing) { try_on_random_text(lexer); }

TEST(Properties, AnInlinedValueLexesAsExactlyOneLiteral) { try_on_random_text(inlining, 3); }

TEST(Properties, AConnectionStringKeepsWhatWasTyped) { try_on_random_text(connection_string); }

TEST(Properties, NoTextEscapesPricingOnPostgreSql) { try_on_random_text(postgresql); }

TEST(Properties, ADamagedPlanIsUnreadableOrHasACost) {
  const std::string plan =
      R"(<ShowPlanXML><BatchSequence><Batch><Statements><StmtSimple StatementType="SELECT">)"
      R"(<QueryPlan><RelOp PhysicalOp="Top" EstimateRows="1" EstimatedTotalSubtreeCost="2.5"><Top>)"
      R"(<RelOp PhysicalOp="Table Scan" EstimateRows="9" EstimateIO="70" EstimateCPU="1" )"
      R"(EstimatedTotalSubtreeCost="2.4"><TableScan><Object Table="[t]"/><Predicate/></TableScan>)"
      R"(</RelOp></Top></RelOp></QueryPlan></StmtSimple></Statements></Batch></BatchSequence>)"
      R"(</ShowPlanXML>)";
  std::mt19937 random(20270102);
  for (int round = 0; round < 20000; ++round) {
    std::string damaged = plan;
    damaged.replace(random() % plan.size(), random() % 4,
                    plan.substr(random() % plan.size(), random() % 4));
    ASSERT_NO_THROW(plan_reader(damaged)) << damaged;
  }
}

}  // namespace
}  // namespace costfence::properties
