#include "cli/calibrate/calibrate.h"

#include <fmt/core.h>

#include "cli/calibrate/output.h"

namespace costfence::cli {

ExitStatus calibrate(const CalibrateOptions& options) {
  using namespace calibration;
  const Log log = gather(options.files, options.target.max_seconds);
  std::vector<Advice> advice;
  for (const auto& [key, evidence] : log.dsns) advice.push_back(advise(evidence, options.target));
  fmt::print("{}", options.json ? as_json(advice, options.target, log.skipped_lines)
                                : as_text(advice, options.target));
  return ExitStatus::fine;
}

}  // namespace costfence::cli
