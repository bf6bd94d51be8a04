#include "gate/refusal.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace costfence::gate {

std::size_t room_for_advice(std::string_view headline) {
  constexpr std::size_t frame = std::string_view("[CostFence] . Cause: . Fix: .").size();
  return max_message_bytes - frame - headline.size();
}

sql::Diagnostic refusal(Code code, std::string_view headline, const plan::Advice& advice) {
  constexpr std::size_t shortest_cause = 80;
  const std::string head = one_line(headline, room_for_advice("") - 2 * shortest_cause);
  const std::size_t room = room_for_advice(head);
  const std::string fix =
      one_line(advice.fix, room - std::min(shortest_cause, advice.cause.size()));
  const std::string cause = one_line(advice.cause, room - fix.size());
  // Pools drop the connection on most other states.
  return {"42000", static_cast<int>(code),
          fmt::format("[CostFence] {}. Cause: {}. Fix: {}.", head, cause, fix)};
}

sql::Diagnostic check_failed(const plan::Advice& advice, std::string_view consequence) {
  std::string headline = "Refused, not run: the check failed, which is not the statement's fault";
  if (!consequence.empty()) headline += fmt::format(". {}", consequence);
  return refusal(Code::check_failed, headline, advice);
}

sql::Diagnostic wrap_up(double statements_left) {
  return {
      "42000", static_cast<int>(Code::wrap_up),
      fmt::format("[CostFence] Not charged and not run: the budget is nearly spent. {:g} "
                  "statement{} left. Write your final query now; resend this one if it is that.",
                  statements_left, statements_left == 1 ? "" : "s")};
}

bool is_refusal(const sql::Diagnostic& record) {
  return record.native != 0 && record.message.starts_with("[CostFence]");
}

sql::Diagnostic own_error(std::string_view state, std::string_view text) {
  return {std::string(state), 0, one_line(fmt::format("[CostFence] {}", text), max_message_bytes)};
}

}  // namespace costfence::gate
