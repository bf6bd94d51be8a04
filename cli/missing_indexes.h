// The optimizer's missing indexes, as advice for the operator.
#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

namespace costfence::cli {

// Each one once, the greatest saving first.
std::vector<plan::MissingIndex> missing_indexes(const plan::Plan& plan);

// In T-SQL: only SQL Server's plans suggest indexes.
std::string create_index(const plan::MissingIndex& index);

}  // namespace costfence::cli
