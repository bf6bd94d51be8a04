// costfence calibrate: recommends max_cost, or max_scan, from audit logs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/exit_status.h"

namespace costfence::cli {

struct CalibrationTarget {
  double max_seconds = 2;      // a statement that takes longer is slow
  std::optional<double> pass;  // per cent; where given, it chooses the limit
};

struct CalibrateOptions {
  std::vector<std::string> files;
  CalibrationTarget target;
  bool json = false;
};

ExitStatus calibrate(const CalibrateOptions& options);

}  // namespace costfence::cli
