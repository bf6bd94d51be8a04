// Reads the XML that SET SHOWPLAN_XML returns and that .sqlplan files hold.
#pragma once

#include <cstddef>
#include <string>

#include "plan/plan.h"

namespace costfence::engines::sqlserver {

constexpr std::size_t max_showplan_bytes = std::size_t{64} << 20;

// `bytes` is one document in UTF-8, UTF-16 or UTF-32, whatever its declaration claims. Throws
// plan::Unreadable unless it is a whole showplan with a statement and a cost for every operator
// tree.
plan::Plan read_showplan(std::string bytes);

}  // namespace costfence::engines::sqlserver
