// What the functions that a text calls say about whether it is metadata. Plans price them all
// alike.
#pragma once

#include <string_view>

namespace costfence::engines::postgresql {

// Only built-ins that tools ask for on connecting, such as version(), if any at all.
bool calls_only_harmless(std::string_view text);

// A built-in that waits, locks, signals, reads files or runs a query of its own.
bool calls_busy_builtin(std::string_view text);

}  // namespace costfence::engines::postgresql
