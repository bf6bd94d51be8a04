// Turns whatever can go wrong while pricing into CheckFailed.
#pragma once

#include <optional>
#include <string_view>

#include "engines/engine.h"
#include "sql/diagnostic.h"

namespace costfence::engines {

// A driver's message without the "[vendor][driver][server]" in front of it.
std::string_view without_sources(std::string_view message);

// A failure that may pass by itself.
CheckFailed passing_failure(std::string_view cause);

// The server is short of memory, or waited for a lock.
CheckFailed busy_server(const sql::Error& error);

// Rethrows the exception being handled as CheckFailed.
[[noreturn]] void fail_check();

template <class Action>
auto as_check(Action action) {
  try {
    return action();
  } catch (...) {
    fail_check();
  }
}

// What a side connection answered, unless the wait for it was cut short.
template <class Answer>
Answer answered(std::optional<Answer> answer) {
  if (!answer) throw passing_failure("the check was interrupted");
  return std::move(*answer);
}

}  // namespace costfence::engines
