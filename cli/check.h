// costfence check: validates a policy file, and shows what each of its entries comes to.
#pragma once

#include <string>

#include "cli/exit_status.h"

namespace costfence::cli {

struct CheckOptions {
  std::string file;  // empty for the one that the driver would read
  bool json = false;
};

ExitStatus check(const CheckOptions& options);

}  // namespace costfence::cli
