// What the functions that a text calls say about it, where its plan does not.
#pragma once

#include <cstdint>
#include <string_view>

#include "sql/tokens.h"

namespace costfence::engines::postgresql {

// Only built-ins that tools ask for on connecting, such as version(), if any at all.
bool calls_only_harmless(std::string_view text);

// The planner works out what it can of an expression, so a parameter's value can take a call out of
// the plan, and with it the call's cost and rows.
enum class Exposure : std::uint8_t {
  none,
  to_null,       // each call holds all the parameters: f(?, ?)
  to_any_value,  // CASE WHEN ? THEN f() END
};
Exposure exposure(const sql::Tokens& tokens, sql::Range expression);

// A built-in that waits, locks, signals, reads files or runs a query of its own.
bool calls_busy_builtin(std::string_view text);

}  // namespace costfence::engines::postgresql
