// What audit logs say of cost and time. Costs are counted by the least readable limit that passes
// them, so every figure for such a limit is exact, yet memory does not grow with the log.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace costfence::cli::calibration {

struct Example {
  std::string fingerprint;
  std::string sql;  // its start; empty if the check was read too long before its end
  double cost = 0;
  double seconds = 0;
};

// The statements on one side of the target time.
struct Runs {
  std::uint64_t count = 0;
  double seconds = 0;
  double log_seconds = 0;         // summed, for a mean that outliers hardly move
  std::vector<Example> examples;  // a few shapes: the quickest of the fast, the slowest of the slow

  void add(const Runs& other, bool slow);
};

struct Step {
  std::uint64_t priced = 0;  // whether they ran or not
  double dollars = 0;        // of those that ran
  Runs fast, slow;
};

// The times of the statements within one power of ten of cost.
struct Band {
  std::map<double, std::uint64_t> times;  // seconds, rounded up
  std::uint64_t count = 0;
  std::uint64_t slow = 0;
  double slowest = 0;

  double median() const;
};

struct Evidence {
  std::string dsn, engine;
  bool in_bytes = false;  // its costs
  std::string entry;      // where its limit belongs, by the latest event; empty for `defaults`
  double entry_time = 0;
  std::uint64_t statements = 0;
  std::uint64_t priced = 0;    // but for metadata, which cost never refuses
  std::uint64_t timed = 0;     // of the priced
  std::uint64_t stopped = 0;   // of the timed
  std::uint64_t unpriced = 0;  // and refused for that, or not judged at all
  std::map<double, Step> steps;
  std::map<double, Band> bands;  // by the highest cost

  // The least limit of two significant digits that passes `cost`; infinity if it is absurdly high.
  double step_of(double cost) const;
  const char* limit_key() const { return in_bytes ? "max_scan" : "max_cost"; }
};

struct Log {
  std::map<std::string, Evidence> dsns;  // by name, in lower case
  std::uint64_t skipped_lines = 0;
};

Log gather(std::span<const std::string> files, double max_seconds);

}  // namespace costfence::cli::calibration
