// Guidance for an engine that bills by the bytes of the columns and partitions that it reads.
#pragma once

#include <cstddef>

#include "plan/findings.h"

namespace costfence::plan {

// Such a plan has one scan for each table. Its `columns` are the names that the statement filters
// on.
Guidance guide_by_bytes(const Plan& plan, const FactSource& facts, std::size_t max_name_bytes);

}  // namespace costfence::plan
