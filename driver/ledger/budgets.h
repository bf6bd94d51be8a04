// From a policy's budgets to the accounts that a statement draws on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ledger/store.h"
#include "policy/settings.h"

namespace costfence::ledger {

// Who is asking, as the operator has set it. Nothing in a statement can change it.
struct Identity {
  std::string dsn;  // empty for a connection without one
  std::string agent;
  std::string run;  // may be empty
};

// What an account's key says.
struct Holder {
  std::string entry;                 // of the policy, in lower case
  std::optional<std::string> agent;  // none if all agents share it
  std::optional<std::chrono::seconds> period;
  std::string run;  // if there is no period
  Time start;       // of the period

  std::string key() const;
  static std::optional<Holder> from_key(const std::string& key);
};

struct Accounts {
  std::vector<Account> accounts;
  std::vector<Holder> holders;  // one for each
  bool lacks_run = false;       // a budget for each run had to be left out
};

// Periods are counted from midnight UTC, 1 January 1970, so all processes agree on them.
Accounts accounts_for(const policy::Settings& settings, const Identity& identity, Time at);

}  // namespace costfence::ledger
