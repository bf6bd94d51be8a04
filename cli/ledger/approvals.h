// costfence approvals, approve and deny.
#pragma once

#include <string>

#include "cli/exit_status.h"

namespace costfence::cli {

struct ApprovalOptions {
  std::string dsn;  // may be empty
  std::string id;
  double seconds = 0;  // zero where it was not given, here and below
  double amount = 0;
  std::string reason;
  bool all = false;
  bool json = false;
};

ExitStatus list_approvals(const ApprovalOptions& options);
ExitStatus approve(const ApprovalOptions& options);
ExitStatus deny(const ApprovalOptions& options);

}  // namespace costfence::cli
