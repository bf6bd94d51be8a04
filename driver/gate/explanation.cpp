#include "gate/explanation.h"

#include <fmt/core.h>

#include <limits>
#include <mutex>

#include "gate/refusal.h"
#include "gate/units.h"
#include "support/bounded_map.h"

namespace costfence::gate {
namespace {

struct RecentRefusals {
  std::mutex mutex;
  BoundedMap<CoarseClock::time_point> times{std::size_t{1} << 20};
};

}  // namespace

Explanation explain(const Verdict& verdict, const policy::Settings& settings,
                    const plan::FactSource& facts, std::string_view remark) {
  const double limit = settings.max_cost.value_or(std::numeric_limits<double>::infinity());
  const bool over = verdict.decision == Decision::over_limit;
  std::string headline =
      over ? fmt::format("Refused, not run: {}", describe_excess(verdict.cost, settings))
           : "Refused, not run: it cannot be priced as written";
  if (!remark.empty()) headline += fmt::format(". {}", remark);

  Explanation explanation;
  if (verdict.plan) {
    explanation.guidance = plan::guide(*verdict.plan, limit, facts, room_for_advice(headline));
  } else if (verdict.sets > 1) {
    explanation.guidance.advice = {
        fmt::format("the costs of its {} parameter sets add up", verdict.sets),
        "do the work in one set-based statement, or find each row by its key"};
  }
  if (verdict.refuses()) {
    explanation.refusal = over ? refusal(Code::over_limit, headline, explanation.guidance.advice)
                               : refusal(Code::unpriced, headline, *verdict.unpriced);
  }
  return explanation;
}

bool note_refusal(std::size_t statement_hash) {
  constexpr Seconds memory{3600};
  const std::string key = std::to_string(statement_hash);
  auto& recent = process_wide<RecentRefusals>();
  const std::lock_guard lock(recent.mutex);
  const auto* const last = recent.times.find(key);
  const bool lately = last != nullptr && CoarseClock::now() - *last < memory;
  recent.times.put(key, CoarseClock::now(), 0);
  return lately;
}

}  // namespace costfence::gate
