// Reads the output of EXPLAIN (FORMAT XML, VERBOSE).
#pragma once

#include <string>
#include <string_view>

#include "plan/plan.h"

namespace costfence::engines::postgresql {

// `statement` is the text that was explained. Throws plan::Unreadable.
plan::Plan read_explain(std::string xml, std::string_view statement);

}  // namespace costfence::engines::postgresql
