#include "policy/policy.h"

#include <gmock/gmock.h>

#include "unit/scratch.h"

namespace costfence::policy {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

Policy parse(std::string_view yaml) { return Policy::parse(yaml, "p.yaml"); }

std::string error_of(std::string_view yaml) {
  try {
    parse(yaml);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

constexpr std::string_view sample = R"(
dsns:
  Analytics:
    max_cost: 1.5
    allow_procedures: []
  batch:
    unpriced: allow
    max_seconds: 0
    leash_seconds: 0.5
    pricing_seconds: 3
    cache_seconds: 0
  plain:
defaults:
  max_cost: 50
  allow_procedures: [dbo.a, b]
)";

TEST(Policy, EntriesOverrideDefaultsKeyByKey) {
  const Policy policy = parse(sample);
  const auto keys_of = [&](const char* dsn) {
    Settings settings = policy.select({dsn, ""});
    settings.hash.clear();
    return settings;
  };
  EXPECT_EQ(keys_of("analytics"), (Settings{.entry = "Analytics", .max_cost = 1.5}));
  EXPECT_EQ(keys_of("batch"), (Settings{.entry = "batch",
                                        .max_cost = 50,
                                        .max_cost_from_defaults = true,
                                        .unpriced = Unpriced::allow,
                                        .allow_procedures = {"dbo.a", "b"},
                                        .max_seconds = Seconds(0),
                                        .leash_seconds = Seconds(0.5),
                                        .pricing_seconds = Seconds(3),
                                        .cache_seconds = Seconds(0)}));
  EXPECT_EQ(policy.select({"plain", ""}).max_cost, 50);
}

TEST(Policy, TheDsnsOwnEntryWinsThenTheNamedOneThenDefaults) {
  const Policy policy = parse(sample);
  EXPECT_EQ(policy.select({"ANALYTICS", "batch"}).entry, "Analytics");
  EXPECT_EQ(policy.select({"other", "BATCH"}).entry, "batch");
  EXPECT_EQ(policy.select({"other", ""}), policy.defaults);
  EXPECT_EQ(policy.select({"", ""}), policy.defaults);
  EXPECT_THROW(policy.select({"", "absent"}), Error);
  EXPECT_THROW(policy.select({"batch", "absent"}), Error);
}

TEST(Policy, ReadsFilesAsPeopleSaveThem) {
  const std::u16string_view wide = u"\uFEFFdefaults:\r\n  max_cost: 1.5\r\n";
  for (const std::string_view yaml : std::initializer_list<std::string_view>{
           "\uFEFFdefaults:\r\n  max_cost: 1.5\r\n",
           "# note\rdefaults:\r  max_cost: 1.5\r",
           "Defaults:\n  MAX_COST: '1.5'",
           "---\ndefaults: {max_cost: \" +15e-1 \", unpriced: Refuse} # note\n...\n",
           {reinterpret_cast<const char*>(wide.data()), wide.size() * 2}}) {
    EXPECT_EQ(parse(yaml).defaults.max_cost, 1.5) << yaml;
  }
}

TEST(Policy, ALimitMustBeAPositiveNumber) {
  for (const std::string value : {"", "''", "~", "0", "-1", "1,5", "1,500", "1 500", "fifty", "5s",
                                  ".inf", "inf", "nan", "1e999", "true", "[1]", "{a: 1}", "+-1"}) {
    EXPECT_THAT(error_of("defaults:\n  max_cost: " + value + "\n\n\n  unpriced: allow\n"),
                StartsWith("p.yaml:2: max_cost must be a number above 0"))
        << value;
  }
}

TEST(Policy, ErrorsNameTheLineAndTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "1: the policy is empty"},
      {"# nothing\n", "1: the policy is empty"},
      {"text", "1: the policy must be lines of the form 'key: value'"},
      {"defaults:\n  max_cost: 1\n unpriced: allow", "3: not valid YAML"},
      {"defaults: {}\n---\ndsns: {}", "2: a second YAML document"},
      {",", "1: a second YAML document"},
      {"defaults:\n  maxcots: 1", "2: unknown key 'maxcots'; did you mean 'max_cost'?"},
      {"default:", "1: unknown key 'default'; did you mean 'defaults'?"},
      {"dsns:\n  a:\n    colour: red", "3: unknown key 'colour'; the keys here are max_cost, "},
      {"defaults: {max_cost: 1,5}", "1: unknown key '5'"},
      {"max_cost: 5", "1: 'max_cost' must be indented under"},
      {"dsns:\n  a:\n  max_cost: 5", "3: 'max_cost' must be indented under"},
      {"defaults:\n  max_cost: 1\n  Max_Cost: 2", "3: 'Max_Cost' is given twice, first on line 2"},
      {"dsns:\n  a: {}\n  A: {}", "3: 'A' is given twice"},
      {"dsns:\ndsns:", "2: 'dsns' is given twice"},
      {"dsns:\n  - a", "1: dsns must be lines of the form 'key: value', but is a list"},
      {"dsns:\n  '': {}", "2: a key must be a name"},
      {"defaults: &d {}\ndsns:\n  a:\n    <<: *d", "4: YAML merge keys"},
      {"defaults:\n  unpriced: yes", "2: unpriced must be refuse or allow, but is 'yes'"},
      {"defaults:\n  max_seconds: -1", "2: max_seconds must be a number, 0 or more"},
      {"defaults:\n  max_seconds: 1e30", "2: max_seconds must be at most 1000000000"},
      {"defaults:\n  pricing_seconds: 0", "2: pricing_seconds must be a number above 0"},
      {"defaults:\n  allow_procedures: a, b", "2: allow_procedures must be a list"},
      {"defaults:\n  allow_procedures:\n  - a\n  - ''", "4: each item of allow_procedures must"},
      {"defaults:\n  max_cost: ${A", "2: max_cost has a '${' that is not"},
  };
  for (const auto& [yaml, error] : cases) {
    EXPECT_THAT(error_of(yaml), StartsWith(std::string("p.yaml:") + error)) << yaml;
  }
}

TEST(Policy, ErrorsNameBlanksThatCannotBeSeen) {
  EXPECT_THAT(error_of("defaults:\n\tmax_cost: 1"), HasSubstr("not tabs"));
  EXPECT_THAT(error_of("defaults:\n  max_cost:\u00A01\n  unpriced: allow"), HasSubstr("no-break"));
}

TEST(Policy, ExpandsVariablesOnceAndNeverShowsTheirValues) {
  ScopedVariable variable("COSTFENCE_TEST_VALUE", "2.5");
  const char* const yaml = "defaults:\n  max_cost: ${COSTFENCE_TEST_VALUE}";
  EXPECT_EQ(parse(yaml).defaults.max_cost, 2.5);

  variable.set("${secret}");
  EXPECT_THAT(parse("defaults: {allow_procedures: ['a$.${COSTFENCE_TEST_VALUE}.b']}")
                  .defaults.allow_procedures,
              ElementsAre("a$.${secret}.b"));
  for (const std::string key : {"max_cost", "unpriced", "max_seconds", "allow_procedures"}) {
    EXPECT_THAT(error_of("defaults:\n  " + key + ": ${COSTFENCE_TEST_VALUE}"),
                AllOf(HasSubstr("${COSTFENCE_TEST_VALUE}"), Not(HasSubstr("secret"))));
  }

  variable.set(std::nullopt);
  EXPECT_THAT(error_of(yaml), HasSubstr("'COSTFENCE_TEST_VALUE', which is unset"));
}

TEST(Policy, RefusesWhatWouldExhaustTheHost) {
  EXPECT_THAT(error_of(std::string(5000, '[')), HasSubstr("nested more than 20 levels"));
  std::string yaml = "defaults: {allow_procedures: [&a " + std::string(20'000, 'x');
  for (int i = 0; i < 1000; ++i) yaml += ", *a";
  EXPECT_THAT(error_of(yaml + "]}"), HasSubstr("expands to more than 16 MB"));
}

TEST(Policy, TheVariableOverridesTheConfiguredPath) {
  ScopedVariable variable("COSTFENCE_POLICY_FILE", std::nullopt);
  EXPECT_EQ(policy_path(std::nullopt), "/etc/costfence/policy.yaml");
  EXPECT_EQ(policy_path("/a.yaml"), "/a.yaml");
  variable.set("/b.yaml");
  EXPECT_EQ(policy_path("/a.yaml"), "/b.yaml");
}

TEST(Policy, EveryShippedExampleSetsALimit) {
  int examples = 0;
  for (const auto& file : std::filesystem::directory_iterator(COSTFENCE_SOURCE_DIR "/config")) {
    if (file.path().extension() != ".yaml") continue;
    const Policy policy = Policy::parse(read_file(file.path(), 1 << 20), file.path());
    EXPECT_TRUE(policy.defaults.max_cost || policy.entries.at(0).max_cost) << file;
    ++examples;
  }
  EXPECT_GT(examples, 0);
}

}  // namespace
}  // namespace costfence::policy
