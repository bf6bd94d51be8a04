// costfence report: audit logs as one self-contained page.
#pragma once

#include <string>
#include <vector>

#include "cli/exit_status.h"

namespace costfence::cli {

struct ReportOptions {
  std::vector<std::string> files;  // "-" is standard input
  std::string output;              // empty for no page
  bool json = false;
};

ExitStatus report(const ReportOptions& options);

}  // namespace costfence::cli
