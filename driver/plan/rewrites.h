// The same condition, written on the bare column.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/expression.h"

namespace costfence::plan {

// SQL for `condition` that an index can serve, where one is known to select the same rows. `name`
// is the column as it should be written. `beside` are the other conditions on the same scan.
std::optional<std::string> bare_form(const Condition& condition, const std::string& name,
                                     const std::vector<Condition>& beside);

}  // namespace costfence::plan
