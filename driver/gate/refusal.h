// The errors that CostFence itself gives. Their text is the product's interface to the agent.
#pragma once

#include <cstddef>
#include <string_view>

#include "plan/advice.h"
#include "sql/diagnostic.h"

namespace costfence::gate {

enum class Code {
  over_limit = 90001,
  unpriced = 90002,
  check_failed = 90003,
  stopped = 90004,
  over_cap = 90005,
  budget_spent = 90006,
  wrap_up = 90007,
};

// isql cuts longer messages, and PHP's PDO overruns a buffer on them.
constexpr std::size_t max_message_bytes = 499;

// "[CostFence] <headline>. Cause: <cause>. Fix: <fix>." The cause gives way first if it is too
// long.
sql::Diagnostic refusal(Code code, std::string_view headline, const plan::Advice& advice);

// The bytes that cause and fix can have together without being cut.
std::size_t room_for_advice(std::string_view headline);

sql::Diagnostic check_failed(const plan::Advice& advice, std::string_view consequence = {});

sql::Diagnostic wrap_up(double statements_left);

bool is_refusal(const sql::Diagnostic& record);

// For faults that are no refusal, such as a wrong policy file.
sql::Diagnostic own_error(std::string_view state, std::string_view text);

}  // namespace costfence::gate
