// Measures one execution, for those who want to hear how it ended.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "gate/stopwatch.h"

namespace costfence::gate {

enum class Ending : std::uint8_t { ok, error, cancelled, stopped };

struct Tally {
  Ending ending = Ending::ok;
  Seconds elapsed{0};          // that the caller waited inside the driver
  std::optional<double> rows;  // fetched, or else changed
};

class Meter {
 public:
  explicit Meter(const Stopwatch& stopwatch) : stopwatch_(stopwatch) {}
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter() { end(Ending::ok); }

  // Switches it on for the execution that is about to start.
  void on_end(std::function<void(const Tally&)> listener);
  bool is_on() const { return !listeners_.empty(); }

  void start();
  // The target has returned from executing; what follows is fetching.
  void executed();
  void count_rows(std::uint64_t rows) { rows_ = rows_.value_or(0) + rows; }
  // Does nothing the second time.
  void end(Ending ending) noexcept;

 private:
  using Clock = std::chrono::steady_clock;

  const Stopwatch& stopwatch_;
  std::vector<std::function<void(const Tally&)>> listeners_;
  Clock::time_point started_;
  std::optional<Clock::time_point> executed_;
  Seconds sampled_by_then_{0};
  std::optional<std::uint64_t> rows_;
};

}  // namespace costfence::gate
