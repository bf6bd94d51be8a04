#include "gate/verdict.h"

#include <algorithm>
#include <limits>

namespace costfence::gate {

Verdict decide(plan::Plan plan, const policy::Settings& settings, bool keep_plan) {
  const double limit = settings.max_cost.value_or(std::numeric_limits<double>::infinity());
  Verdict verdict{.cost = plan.cost,
                  .priced = plan.statements > 0 && (!plan.unpriced || plan.cost > 0),
                  .metadata = plan.metadata && !plan.unpriced,
                  .unpriced = plan.unpriced};
  if (plan.cost > limit && !plan.metadata) {
    verdict.decision = Decision::over_limit;
  } else if (plan.unpriced && settings.unpriced == policy::Unpriced::refuse) {
    verdict.decision = Decision::unpriced;
  } else if (plan::cost_if_unlucky(plan) > limit) {
    verdict.decision = Decision::leash;
  }
  if (!settings.audit.empty() && !verdict.refuses() && !plan.nodes.empty()) {
    verdict.findings = std::make_shared<audit::Fields>(
        audit::describe_findings(plan::guide(plan, limit).findings, plan.missing_indexes));
  }
  if (keep_plan || verdict.decision != Decision::allow) {
    verdict.plan = std::make_shared<plan::Plan>(std::move(plan));
  }
  return verdict;
}

Seconds time_limit(Decision decision, const policy::Settings& settings) {
  if (decision != Decision::leash || settings.leash_seconds == Seconds{0}) {
    return settings.max_seconds;
  }
  if (settings.max_seconds == Seconds{0}) return settings.leash_seconds;
  return std::min(settings.leash_seconds, settings.max_seconds);
}

}  // namespace costfence::gate
