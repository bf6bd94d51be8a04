// What a plan leaves to the catalog: how large a scanned table is, and which tables are partitions.
#pragma once

#include <optional>

#include "plan/findings.h"

namespace costfence::plan {

struct Completed {
  Plan plan;
  FactSource facts;  // answers for a partitioned table with what is known of its largest part
};

// The plan with its costliest scans sized, and each run of partitions as one read of their parent.
// Empty if there is nothing to ask.
std::optional<Completed> complete(const Plan& plan, const FactSource& facts);

}  // namespace costfence::plan
