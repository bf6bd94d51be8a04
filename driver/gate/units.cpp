#include "gate/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "plan/figures.h"

namespace costfence::gate {

using policy::Engine;

std::optional<plan::Advice> why_unfit(Engine engine, const policy::Settings& settings) {
  if (engine == Engine::none) return std::nullopt;
  if (engine == Engine::bigquery) {
    if (settings.max_cost && !settings.max_cost_from_defaults)
      return {{"BigQuery takes max_scan or max_dollars in place of max_cost", "remove it"}};
    if (settings.max_scan || settings.max_dollars || settings.observes()) return std::nullopt;
    return {{"neither max_scan nor max_dollars is set", "set one, or mode: observe"}};
  }
  if (settings.observes()) return std::nullopt;
  if (!settings.max_cost) return {{"max_cost is not set", "set it, or mode: observe"}};
  if (settings.max_cost_from_defaults && engine != Engine::sqlserver) {
    return {{"the max_cost under defaults is in SQL Server's units, and no other is set",
             "set one in an entry"}};
  }
  // Read as an optimizer's units, it would be no limit at all.
  if (std::ranges::any_of(settings.budgets, &policy::Budget::cost_is_size))
    return {{"a size, which suits only BigQuery, is given as a budget's cost", "write a number"}};
  return std::nullopt;
}

policy::Settings in_units_of(Engine engine, policy::Settings settings) {
  settings.engine = engine;
  if (engine == Engine::bigquery) {
    settings.max_cost = settings.max_scan;
    if (settings.max_dollars) {
      const double bytes =
          *settings.max_dollars / settings.bigquery.price_per_tib * policy::bytes_in_tib;
      settings.max_cost = std::min(bytes, settings.max_scan.value_or(bytes));
    }
  } else if (settings.max_cost_from_defaults && engine != Engine::sqlserver) {
    settings.max_cost.reset();  // it is in SQL Server's units
  }
  return settings;
}

std::optional<double> dollars_for(double cost, const policy::Settings& settings) {
  constexpr double least_billed = 10 << 20;
  if (settings.engine != Engine::bigquery) return std::nullopt;
  return settings.bigquery.dollars(cost > 0 ? std::max(cost, least_billed) : 0);
}

std::string describe_cost(double cost, const policy::Settings& settings) {
  const auto dollars = dollars_for(cost, settings);
  return dollars
             ? fmt::format("{}, about {}", plan::format_bytes(cost), plan::format_dollars(*dollars))
             : plan::format_cost(cost);
}

std::string describe_amount(policy::Measure measure, double amount,
                            const policy::Settings& settings) {
  if (measure == policy::dollars) return plan::format_dollars(amount);
  if (measure == policy::cost && settings.engine == Engine::bigquery)
    return plan::format_bytes(amount);
  // Rounded any further, 499.6 of 500 would look like all of it.
  return amount < 1 ? plan::format_cost(amount)
                    : fmt::format("{}", std::round(amount * 1000) / 1000);
}

std::string measure_suffix(policy::Measure measure) {
  if (measure == policy::dollars) return {};
  return fmt::format(" {}{}", measure == policy::cost ? "in " : "",
                     policy::measure_names.at(measure));
}

std::string describe_excess(double cost, const policy::Settings& settings) {
  const double limit = settings.max_cost.value_or(policy::unlimited);
  if (settings.engine != Engine::bigquery) {
    return fmt::format("estimated cost {} is over the limit {}", plan::format_cost(cost, limit),
                       plan::format_cost(limit));
  }
  const bool by_dollars = settings.max_dollars && settings.max_scan != limit;
  const bool looks_equal = plan::format_bytes(cost) == plan::format_bytes(limit);
  return fmt::format("estimated scan {}, is {}over the limit {}", describe_cost(cost, settings),
                     looks_equal ? "just " : "",
                     by_dollars
                         ? fmt::format("{} ({})", plan::format_dollars(*settings.max_dollars),
                                       plan::format_bytes(limit))
                         : plan::format_bytes(limit));
}

}  // namespace costfence::gate
