// Costs as the policy and messages speak of them: an optimizer's own units, or BigQuery's bytes.
#pragma once

#include <optional>
#include <string>

#include "plan/advice.h"
#include "policy/settings.h"

namespace costfence::gate {

// Why the policy's limits do not suit this engine, which is not `automatic`.
std::optional<plan::Advice> why_unfit(policy::Engine engine, const policy::Settings& settings);

// The settings as they apply under this engine: `engine` is set, and `max_cost` is in its units.
policy::Settings in_units_of(policy::Engine engine, policy::Settings settings);

// The rest take such settings.

// None unless the engine bills by bytes.
std::optional<double> dollars_for(double cost, const policy::Settings& settings);
// "2.26", or "14.09 GiB, about $0.09"
std::string describe_cost(double cost, const policy::Settings& settings);
// Of a budget: "15", "1234.5", "0.00328", "$20.00", "1.5 TiB".
std::string describe_amount(policy::Measure measure, double amount,
                            const policy::Settings& settings);
// What follows such an amount in a sentence: " statements", " in cost", or nothing for dollars.
std::string measure_suffix(policy::Measure measure);
// "estimated cost 412 is over the limit 50"
std::string describe_excess(double cost, const policy::Settings& settings);

}  // namespace costfence::gate
