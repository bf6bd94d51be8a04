#include "gate/explanation.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "engines/sqlserver/showplan.h"
#include "gate/refusal.h"
#include "support/text.h"
#include "unit/plan/fixtures.h"

namespace costfence::gate {
namespace {

namespace fixtures = plan::fixtures;
using plan::FindingKind;

Explanation refuse(plan::Plan plan, double limit, const plan::FactSource& facts = {},
                   bool again = false) {
  policy::Settings settings;
  settings.max_cost = limit;
  Verdict verdict{.decision = Decision::over_limit, .cost = plan.cost};
  verdict.plan = std::make_shared<plan::Plan>(std::move(plan));
  return explain(verdict, settings, facts, again ? refused_before : "");
}

void expect_whole(const Explanation& explanation) {
  const std::string& message = explanation.refusal.value().message;
  const auto& [cause, fix] = explanation.guidance.advice;
  EXPECT_LE(message.size(), max_message_bytes);
  EXPECT_TRUE(is_utf8(message));
  EXPECT_EQ(message, one_line(message, max_message_bytes));
  EXPECT_THAT(message, testing::EndsWith(fmt::format("Cause: {}. Fix: {}.", cause, fix)));
}

TEST(Refusal, KeepsFiguresAndFixWhateverTheNames) {
  for (const char* piece : {"x", "東", "😀", "\"", "\n\x1b\x7f", "\xff", "\u2028"}) {
    fixtures::Shop shop{[&] {
      std::string suffix;
      for (int i = 0; i < 120; ++i) suffix += piece;
      return suffix;
    }()};
    for (int kind = 0; kind < fixtures::finding_kinds; ++kind) {
      for (const auto catalog : fixtures::catalogs) {
        for (const std::size_t key_columns : {1, 2, 16}) {
          expect_whole(refuse(shop.with(FindingKind(kind)), 1.2345e-5,
                              shop.facts(catalog, key_columns), true));
        }
      }
    }
  }
}

TEST(Refusal, StaysAsciiWhateverTheConstants) {
  const fixtures::Shop shop;
  for (const char* function : {"ISNULL", "LEFT", "YEAR", "FORMAT"}) {
    for (const char* constant : {"東", "%é", "2026 東", "a\tb"}) {
      const auto wrapped = fixtures::call(function, {fixtures::of(shop.day), fixtures::value("3")});
      const auto plan = shop.filtered(fixtures::compare(wrapped, "=", fixtures::value(constant)));
      EXPECT_THAT(refuse(plan, 50).refusal->message, testing::MatchesRegex("[ -~]+"));
    }
  }
}

TEST(Refusal, IsNotedForEachStatement) {
  EXPECT_FALSE(note_refusal(1));
  EXPECT_FALSE(note_refusal(2));
  EXPECT_TRUE(note_refusal(1));
}

// The expected findings and messages are model-labelled.
class RealGuidance : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is absent";
  }

  plan::Plan read(const std::string& file) const {
    namespace sqlserver = engines::sqlserver;
    return sqlserver::read_showplan(read_file(folder / file, sqlserver::max_showplan_bytes));
  }

  std::vector<plan::Finding> findings(const std::string& name) const {
    return refuse(read(name + ".sqlplan"), 0.001).guidance.findings;
  }

  static std::string first(const std::vector<plan::Finding>& findings) {
    if (findings.empty()) return "no finding";
    const plan::Finding& lead = findings.front();
    return fmt::format("{} {}{}{}", name_of(lead.kind), lead.table.name,
                       lead.column.empty() ? "" : ".", lead.column);
  }

  std::filesystem::path folder = COSTFENCE_SOURCE_DIR "/../shared/showplans";
};

TEST_F(RealGuidance, LeadsWithTheKnownFault) {
  const std::pair<std::string, const char*> cases[] = {
      {"non_sargable_function_plan", "function_on_column Posts.CreationDate"},
      {"isnull_plan", "function_on_column Posts.LastEditorDisplayName"},
      {"convert_implicit_plan", "implicit_conversion UsersBad.DisplayName"},
      {"leading_wildcard_like_plan", "leading_wildcard Users.DisplayName"},
      {"join_or_clause_plan", "or_join Posts.OwnerUserId"},
      {"slow-multi-seek", "repeated_subquery Votes.PostId"}};
  for (const auto& [name, expected] : cases)
    EXPECT_EQ(first(findings("performance-studio/" + name)), expected);
  EXPECT_EQ(first(findings("html-query-plan/issue_39")), "cross_join docs");
}

TEST_F(RealGuidance, RaisesNoFalseAlarm) {
  const std::pair<const char*, FindingKind> cases[] = {
      {"performance-studio/missing-join-predicate", FindingKind::cross_join},
      {"performance-studio/param-sniffing-posttypeid2", FindingKind::cross_join},
      {"html-query-plan/inequality_index", FindingKind::function_on_column}};
  for (const auto& [name, kind] : cases) {
    const auto found = findings(name);
    EXPECT_FALSE(found.empty()) << name;
    for (const plan::Finding& finding : found) EXPECT_NE(finding.kind, kind) << name;
  }
}

TEST_F(RealGuidance, MatchesTheGoldenFile) {
  std::set<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() == ".sqlplan")
      files.insert(entry.path().lexically_relative(folder));
  }
  std::string text =
      "# First finding and message at a limit of 1, with no catalog. Model-labelled.\n";
  for (const std::string& file : files) {
    plan::Plan plan = read(file);
    if (plan.cost <= 1) continue;
    const Explanation explanation = refuse(std::move(plan), 1);
    expect_whole(explanation);
    text += fmt::format("\n{}: {}\n{}\n", file, first(explanation.guidance.findings),
                        explanation.refusal->message);
  }
  const std::string golden = COSTFENCE_SOURCE_DIR "/tests/unit/gate/real_guidance.golden";
  if (environment("COSTFENCE_UPDATE_GOLDEN")) std::ofstream(golden) << text;
  EXPECT_EQ(text, read_file(golden, 1 << 20)) << "COSTFENCE_UPDATE_GOLDEN=1 rewrites the file";
}

}  // namespace
}  // namespace costfence::gate
