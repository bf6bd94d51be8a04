// Chooses a limit from the evidence, and works out what it would have done.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/calibrate/calibrate.h"
#include "cli/calibrate/evidence.h"

namespace costfence::cli::calibration {

struct Advice {
  const Evidence* evidence = nullptr;
  std::optional<double> max_cost;  // in the units of the evidence
  std::vector<std::string> notes;  // cautions, or why there is no limit

  std::uint64_t refused = 0;
  Runs fast_refused, slow_refused, fast_passed, slow_missed;
  double dollars_saved = 0, dollars_in_all = 0;

  double seconds_saved() const { return fast_refused.seconds + slow_refused.seconds; }
  double seconds_in_all() const {
    return seconds_saved() + fast_passed.seconds + slow_missed.seconds;
  }
};

Advice advise(const Evidence& evidence, const CalibrationTarget& target);

}  // namespace costfence::cli::calibration
