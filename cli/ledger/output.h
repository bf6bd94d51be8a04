// How the ledger's commands write times and JSON.
#pragma once

#include <fmt/chrono.h>

#include <nlohmann/json.hpp>
#include <string>

#include "ledger/store.h"

namespace costfence::cli {

inline std::string utc(ledger::Time time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}",
                     fmt::gmtime(std::chrono::system_clock::to_time_t(time)));
}

inline nlohmann::ordered_json text_or_null(const std::string& text) {
  return text.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(text);
}

// Escapes all but printable ASCII, so that an agent's text cannot steer a terminal.
inline void print_escaped(const nlohmann::ordered_json& json) {
  fmt::print("{}\n", json.dump(2, ' ', true, nlohmann::ordered_json::error_handler_t::replace));
}

}  // namespace costfence::cli
