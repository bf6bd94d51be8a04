// costfence explain: what would become of a statement, and why.
#pragma once

#include <optional>
#include <string>

#include "cli/connection.h"
#include "cli/exit_status.h"

namespace costfence::cli {

struct ExplainOptions {
  ConnectionOptions connection;
  std::optional<std::string> sql;  // else standard input
  std::string plan_file;           // in place of both
  std::optional<double> max_cost;
  bool all = false;
  bool json = false;
};

ExitStatus explain(const ExplainOptions& options);

}  // namespace costfence::cli
