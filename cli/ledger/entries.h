// The policy entries whose ledgers a command works on.
#pragma once

#include <string>
#include <vector>

#include "policy/settings.h"

namespace costfence::cli {

struct Entry {
  policy::Settings settings;
  std::string dsn;  // empty for connections without one
};

// Those with a ledger, of which there is at least one. `dsn` names a DSN or an entry. Without it:
// all of the usual policy file's, and every guarded DSN's. Throws std::runtime_error.
std::vector<Entry> entries_with_ledger(const std::string& dsn);

// False for a file that is not there yet. Looking into it would create it, and as a user that the
// application may not be.
bool ledger_exists(const policy::Settings& settings);

}  // namespace costfence::cli
