// How the ledger's commands write times and JSON.
#pragma once

#include <fmt/chrono.h>

#include <nlohmann/json.hpp>
#include <string>

#include "gate/units.h"
#include "ledger/store.h"

namespace costfence::cli {

inline std::string utc(ledger::Time time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}",
                     fmt::gmtime(std::chrono::system_clock::to_time_t(time)));
}

inline nlohmann::ordered_json text_or_null(const std::string& text) {
  return text.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(text);
}

// Dollars and bytes with their unit, and the rest as plain numbers.
inline std::string show_amount(policy::Measure measure, double amount,
                               const policy::Settings& settings) {
  const bool has_unit = measure == policy::dollars ||
                        (measure == policy::cost && settings.engine == policy::Engine::bigquery);
  return has_unit ? gate::describe_amount(measure, amount, settings)
                  : fmt::format("{:.12g}", amount);
}

// Escapes all but printable ASCII, so that an agent's text cannot steer a terminal.
inline void print_escaped(const nlohmann::ordered_json& json) {
  fmt::print("{}\n", json.dump(2, ' ', true, nlohmann::ordered_json::error_handler_t::replace));
}

}  // namespace costfence::cli
