#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace costfence::policy {

class Field;

// What a budget can limit. Stored ledgers know these by name, never by number.
enum Measure : std::uint8_t { cost, statements, seconds, tokens, refusals, dollars };
constexpr std::array<std::string_view, 6> measure_names = {"cost",   "statements", "seconds",
                                                           "tokens", "refusals",   "dollars"};

using Amounts = std::array<double, measure_names.size()>;  // by Measure

constexpr double unlimited = std::numeric_limits<double>::infinity();
constexpr Amounts no_limits = {unlimited, unlimited, unlimited, unlimited, unlimited, unlimited};

struct Budget {
  std::optional<std::chrono::seconds> period;  // none for one run
  bool shared = false;                         // by all agents of the DSN
  Amounts limits = no_limits;
  double wrap_up = 0;         // statements left at which the agent is told; zero is never
  bool cost_is_size = false;  // it was given with a unit, which makes sense only on BigQuery

  bool operator==(const Budget&) const = default;
};

struct Approvals {
  std::string webhook;  // a secret; may be empty
  std::chrono::seconds expires{3600};

  bool operator==(const Approvals&) const = default;
};

// Both throw Error.
std::vector<Budget> read_budgets(const Field& list);
Approvals read_approvals(const Field& block);

// As YAML, without the webhook's address.
std::string show(const std::vector<Budget>& budgets);
std::string show(const Approvals& approvals);
// "run", "90s", "15m", "1h", "1d"
std::string show_period(std::optional<std::chrono::seconds> period);

}  // namespace costfence::policy
