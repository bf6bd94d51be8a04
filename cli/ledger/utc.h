#pragma once

#include <fmt/chrono.h>

#include <string>

#include "ledger/store.h"

namespace costfence::cli {

inline std::string utc(ledger::Time time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}",
                     fmt::gmtime(std::chrono::system_clock::to_time_t(time)));
}

}  // namespace costfence::cli
