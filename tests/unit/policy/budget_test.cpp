#include <gmock/gmock.h>

#include "policy/policy.h"

namespace costfence::policy {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

Settings settings_of(const std::string& lines) {
  return Policy::parse("defaults:\n  " + lines, "/etc/p.yaml").defaults;
}

std::string error_of(const std::string& lines) {
  try {
    settings_of(lines);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Budgets, AreReadInAnyLetterCase) {
  const Settings settings = settings_of(
      "budgets: [{Per: RUN, statements: 15, wrap_up: 2}, {per: 1.5H, cost: 0.5, scope: DSN}]\n"
      "  ledger: ledger.db");
  EXPECT_EQ(show(settings.budgets),
            "[{per: run, statements: 15, wrap_up: 2}, {per: 90m, scope: dsn, cost: 0.5}]");
  EXPECT_EQ(settings.budgets.at(1).period, 90min);
  EXPECT_EQ(settings.ledger, "/etc/ledger.db");
}

TEST(Budgets, ACostMayBeASize) {
  const Settings settings = settings_of(
      "budgets: [{per: 1d, cost: 100 GiB}, {per: 1h, cost: 1.5gb}, {per: run, cost: 2e3}]\n"
      "  ledger: l.db");
  EXPECT_EQ(settings.budgets.at(0).limits[cost], 107'374'182'400);
  EXPECT_EQ(settings.budgets.at(1).limits[cost], 1.5e9);
  EXPECT_EQ(show(settings.budgets),
            "[{per: 1d, cost: 100 GiB}, {per: 1h, cost: 1.5 GB}, {per: run, cost: 2000}]");
}

TEST(Budgets, ErrorsNameTheLineAndTheCause) {
  for (const auto& [line, cause] : std::initializer_list<std::pair<std::string, std::string>>{
           {"budgets: [{statements: 5}]", "needs 'per'"},
           {"budgets: [{per: run}]", "needs a limit"},
           {"budgets: [{per: 60, cost: 1}]", "15m, 1h or 1d"},
           {"budgets: [{per: 0h, cost: 1}]", "15m, 1h or 1d"},
           {"budgets: [{per: -1h, cost: 1}]", "15m, 1h or 1d"},
           {"budgets: [{per: 400d, cost: 1}]", "15m, 1h or 1d"},
           {"budgets: [{per: run, cost: 0}]", "above 0"},
           {"budgets: [{per: run, cost: 0 GiB}]", "500 MB or 10 GiB"},
           {"budgets: [{per: run, cost: 100G}]", "500 MB or 10 GiB"},
           {"budgets: [{per: run, tokens: 5 MB}]", "a number"},
           {"budgets: [{per: run, statements: 1.5}]", "whole number"},
           {"budgets: [{per: run, statments: 5}]", "did you mean 'statements'"},
           {"budgets: [{per: run, cost: 1, scope: all}]", "dsn"},
           {"budgets: [{per: run, cost: 9, wrap_up: 2}]", "'wrap_up' needs"},
           {"budgets: [{per: run, statements: 2, wrap_up: 2}]", "'wrap_up' needs"},
           {"budgets: {per: run, cost: 1}", "list"},
           {"max_rows: -1", "max_rows"},
           {"max_result_tokens: 2.5", "whole number"},
           {"approvals: {expires: soon}", "15m, 1h or 1d"},
           {"approvals: {webhook: example.com}", "https://"},
       }) {
    EXPECT_THAT(error_of(line + "\n  ledger: l.db"),
                AllOf(StartsWith("/etc/p.yaml:2:"), HasSubstr(cause)))
        << line;
  }
}

TEST(Budgets, NeedALedger) {
  EXPECT_THAT(error_of("budgets: [{per: run, cost: 1}]"), HasSubstr("need a 'ledger'"));
  EXPECT_THAT(error_of("approvals: {}"), HasSubstr("need a 'ledger'"));
  EXPECT_THAT(error_of("ledger: valkey://:hunter2@host"),
              AllOf(HasSubstr("redis://"), Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace costfence::policy
