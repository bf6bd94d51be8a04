// PostgreSQL states each operator's cost for one complete run. This works out how often each
// runs, and what part of the whole it therefore stands for.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/plan.h"

namespace costfence::engines::postgresql {

struct Stated {
  enum class Role : std::uint8_t {
    input,
    once,     // an InitPlan, or a subquery that is hashed
    filter,   // a subquery that runs for each row that its parent reads
    compute,  // a subquery that runs for each row that its parent returns
  };

  double total_cost = 0;
  Role role = Role::input;
  bool blocks = false;   // reads all of its input before it returns a row
  bool replays = false;  // runs its input once, however often it is read itself
  bool parallel = false;
  double workers = 0;  // of a Gather
};

// Fills in executions and costs, and turns rows for each worker into rows for all of them.
void share_out_costs(std::vector<plan::Node>& nodes, const std::vector<Stated>& stated);

}  // namespace costfence::engines::postgresql
