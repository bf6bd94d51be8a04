// What the functions that a text calls say about it, where its plan does not.
#pragma once

#include <cstddef>
#include <string_view>

#include "sql/tokens.h"

namespace costfence::engines::postgresql {

// Only built-ins that tools ask for on connecting, such as version(), if any at all.
bool calls_only_harmless(std::string_view text);

// False only for syntax, types and common built-ins that make one value out of others.
bool may_be_costly(const sql::Tokens& tokens, std::size_t i);

// A built-in that waits, locks, signals, reads files or runs a query of its own.
bool calls_busy_builtin(std::string_view text);

}  // namespace costfence::engines::postgresql
