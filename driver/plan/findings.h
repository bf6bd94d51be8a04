// Why a plan is costly, and what an agent can do about it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "plan/advice.h"
#include "plan/plan.h"
#include "plan/table_facts.h"

namespace costfence::plan {

// Of two findings that explain the same cost, the one listed first is the better lead.
enum class FindingKind : std::uint8_t {
  cross_join,
  or_join,
  repeated_subquery,
  implicit_conversion,
  function_on_column,
  leading_wildcard,
  mass_write,
  no_partition_filter,
  unindexed_filter,
  unfiltered_scan,
  large_sort,
  wide_select,
  lucky_top,
};

std::string_view name_of(FindingKind kind);

struct Finding {
  FindingKind kind;
  Table table;         // its name is empty if there is none
  std::string column;  // may be empty
  double rows = 0;     // that it makes the server handle
  double share = 0;    // of the plan's cost, from 0 to 1; findings may overlap
  Advice advice;
};

// Null where the catalog is not known.
using FactSource = std::function<std::shared_ptr<const TableFacts>(const Table&)>;

struct Guidance {
  std::vector<Finding> findings;  // the largest share first
  Advice advice;                  // of the first, unless more cost lies where none applies
};

// If the plan exceeds `limit` only when it is unlucky, that finding leads. The catalog is asked
// only about tables that matter. Names are shortened until `advice` fits `max_advice_bytes`.
Guidance guide(const Plan& plan, double limit, const FactSource& facts = {},
               std::size_t max_advice_bytes = std::numeric_limits<std::size_t>::max());

}  // namespace costfence::plan
