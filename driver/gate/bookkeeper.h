// Applies budgets and approvals to one execution.
#pragma once

#include <optional>
#include <string>

#include "gate/run.h"
#include "ledger/budgets.h"
#include "ledger/requests.h"
#include "sql/value.h"
#include "target/session.h"

namespace costfence::gate {

inline bool needs_ledger(const policy::Settings& settings) {
  return !settings.observes() && (!settings.budgets.empty() || settings.approvals);
}

// Functions that say no throw sql::Error. All may throw ledger::Unavailable.
class Bookkeeper {
 public:
  // The run has its reading and its verdict.
  Bookkeeper(const policy::Settings& settings, const ledger::Identity& identity, Run& run,
             const engines::Reading& sent, const sql::Parameters& parameters,
             const target::Session& session);

  // For a statement that is over the limit: whether a person has approved it as it is now.
  bool is_approved();
  // For one that is refused. Returns a sentence for the agent about its request, if there is one.
  std::string note_refusal();
  // For one that is to run: reserves what it costs, and has the rest charged when it ends.
  void admit();

  // The request that was filed or used.
  const std::optional<ledger::Request>& request() const { return request_; }
  // For work that is never held back, such as a catalog function.
  static void charge_at_end(const policy::Settings& settings, const ledger::Accounts& accounts,
                            Run& run);

 private:
  void reserve(const ledger::Amounts& wanted);
  [[noreturn]] void refuse(const ledger::Shortfall& shortfall, const ledger::Amounts& wanted);
  std::optional<std::string> statement_subject() const;
  std::string ask(ledger::Request wanted);

  const policy::Settings& settings_;
  const ledger::Identity& identity_;
  Run& run_;
  const engines::Reading& sent_;
  const sql::Parameters& parameters_;
  const target::Session& session_;
  ledger::Store& store_;
  ledger::Accounts accounts_;
  std::optional<ledger::Request> request_;
};

}  // namespace costfence::gate
