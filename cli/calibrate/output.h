#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "cli/calibrate/advice.h"

namespace costfence::cli::calibration {

std::string as_text(std::span<const Advice> advice, const CalibrationTarget& target);
std::string as_json(std::span<const Advice> advice, const CalibrationTarget& target,
                    std::uint64_t skipped_lines);

// As a policy file has it: "2.5", or "12 GiB".
std::string as_limit(double limit, const Evidence& evidence);

// Lines for the policy file; empty if no limit is recommended.
std::string as_policy(std::span<const Advice> advice, const CalibrationTarget& target);

}  // namespace costfence::cli::calibration
