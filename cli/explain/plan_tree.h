// A plan as a tree, with a bar for each operator's own share of the cost.
#pragma once

#include <string>

#include "cli/terminal.h"
#include "plan/plan.h"

namespace costfence::cli {

// Unless `whole` is set, the cheap branches and statements of a large plan fold into a line each.
std::string plan_tree(const plan::Plan& plan, const Terminal& terminal, bool whole);

// "82%", "<1%".
std::string percent(double share);

}  // namespace costfence::cli
