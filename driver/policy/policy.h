#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "policy/settings.h"
#include "policy/variables.h"

namespace costfence::policy {

// Reads "FILE:LINE: cause", or "FILE: cause" where no one line is at fault.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// How a connection finds its entry.
struct Selector {
  std::string dsn;    // may be empty, or match no entry
  std::string entry;  // CostFencePolicy: may be empty, but must otherwise match
};

// A whole policy file.
struct Policy {
  std::string path;
  Settings defaults;
  std::vector<Settings> entries;  // each with the defaults applied

  // All throw Error.
  static Policy parse(std::string_view yaml, std::string path);
  static Policy parse(std::string_view yaml, std::string path, Variables& variables);
  const Settings& select(const Selector& selector) const;
};

// COSTFENCE_POLICY_FILE, else the driver's PolicyFile, else the standard path.
std::string policy_path(const std::optional<std::string>& configured);

}  // namespace costfence::policy
