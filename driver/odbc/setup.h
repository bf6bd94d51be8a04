// From a connection string and the ini files to the real driver and the policy.
#pragma once

#include <string>

#include "ledger/budgets.h"
#include "policy/policy.h"
#include "target/connection_string.h"
#include "target/library.h"

namespace costfence::odbc {

struct Setup {
  std::string target;  // a driver's name or a library's path
  std::string policy_file;
  policy::Selector selector;
  ledger::Identity identity;
  std::string driver;  // the one that the manager loads: normally, CostFence
};

// What to make of a driver that has no Target. The command also serves DSNs that are not guarded.
enum class Unguarded { is_error, is_target };

// Takes our keys out of `text`. Throws target::SetupError.
Setup read_setup(target::ConnectionString& text, Unguarded unguarded = Unguarded::is_error);

// Loads the target, which has to export the same widths as this library does: the manager then
// converts text exactly as it would without us. Throws target::SetupError.
const target::Library& load_matching(const std::string& target, target::Widths own);

}  // namespace costfence::odbc
