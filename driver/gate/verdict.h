// From a plan and a policy to a decision.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "audit/events.h"
#include "plan/plan.h"
#include "policy/settings.h"
#include "support/process.h"

namespace costfence::gate {

enum class Decision : std::uint8_t {
  allow,
  leash,  // run, but for leash_seconds only
  over_limit,
  unpriced,
};

struct Verdict {
  Decision decision = Decision::allow;
  double cost = 0;       // of the part that has a price
  std::size_t sets = 1;  // more where a parameter array is over the limit only in sum
  bool priced = false;   // by the server
  bool metadata = false;
  std::optional<plan::Advice> unpriced;
  std::shared_ptr<const plan::Plan> plan;  // kept only where it may have to be explained

  std::shared_ptr<const audit::Fields> findings;  // only if there is an audit log

  // Then no approval of its cost could let it run.
  bool unpriced_and_refused(const policy::Settings& settings) const {
    return unpriced && settings.unpriced == policy::Unpriced::refuse;
  }
  bool refuses() const { return decision >= Decision::over_limit; }
};

Verdict decide(plan::Plan plan, const policy::Settings& settings, bool keep_plan = false);

// Zero is none.
Seconds time_limit(Decision decision, const policy::Settings& settings);

}  // namespace costfence::gate
