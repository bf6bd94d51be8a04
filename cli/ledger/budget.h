// costfence budget: charge, show and reset.
#pragma once

#include <string>

#include "cli/exit_status.h"

namespace costfence::cli {

struct BudgetOptions {
  std::string dsn;  // each of the three narrows, unless it is empty
  std::string agent;
  std::string run;
  double tokens = 0;
  bool json = false;
};

ExitStatus charge_budget(const BudgetOptions& options);
ExitStatus show_budgets(const BudgetOptions& options);
ExitStatus reset_budgets(const BudgetOptions& options);

}  // namespace costfence::cli
