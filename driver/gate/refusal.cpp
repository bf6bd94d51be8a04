#include "gate/refusal.h"

#include <fmt/core.h>

#include <algorithm>

#include "plan/figures.h"
#include "support/text.h"

namespace costfence::gate {

sql::Diagnostic refusal(Code code, std::string_view headline, const plan::Advice& advice) {
  constexpr std::size_t shortest_cause = 80;
  constexpr std::size_t frame = std::string_view("[CostFence] . Cause: . Fix: .").size();
  const std::string head = one_line(headline, max_message_bytes - frame - 2 * shortest_cause);
  const std::size_t room = max_message_bytes - frame - head.size();
  const std::string fix =
      one_line(advice.fix, room - std::min(shortest_cause, advice.cause.size()));
  const std::string cause = one_line(advice.cause, room - fix.size());
  // Pools drop the connection on most other states.
  return {"42000", static_cast<int>(code),
          fmt::format("[CostFence] {}. Cause: {}. Fix: {}.", head, cause, fix)};
}

sql::Diagnostic over_limit(double cost, double limit, const plan::Advice& advice) {
  return refusal(Code::over_limit,
                 fmt::format("Refused, not run: estimated cost {} is over the limit {}",
                             plan::format_cost(cost, limit), plan::format_cost(limit)),
                 advice);
}

sql::Diagnostic unpriced(const plan::Advice& advice) {
  return refusal(Code::unpriced, "Refused, not run: it cannot be priced as written", advice);
}

sql::Diagnostic check_failed(const plan::Advice& advice, std::string_view consequence) {
  std::string headline = "Refused, not run: the check failed, which is not the statement's fault";
  if (!consequence.empty()) headline += fmt::format(". {}", consequence);
  return refusal(Code::check_failed, headline, advice);
}

sql::Diagnostic own_error(std::string_view state, std::string_view text) {
  return {std::string(state), 0, one_line(fmt::format("[CostFence] {}", text), max_message_bytes)};
}

}  // namespace costfence::gate
