// Measures one execution, for those who want to hear how it ended.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>

#include "gate/stopwatch.h"

namespace costfence::gate {

enum class Ending : std::uint8_t { ok, error, cancelled, stopped, capped };

// A token is taken to be four bytes. Each value has two more, for what will separate it from the
// next.
constexpr std::uint64_t bytes_for_each_token = 4;
constexpr std::uint64_t bytes_for_each_value = 2;

struct Tally {
  Ending ending = Ending::ok;
  Seconds elapsed{0};          // that the caller waited inside the driver
  std::optional<double> rows;  // fetched, or else changed
  std::uint64_t tokens = 0;
};

class Meter {
 public:
  using Listener = std::function<void(const Tally&)>;

  explicit Meter(const Stopwatch& stopwatch) : stopwatch_(stopwatch) {}
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter() { end(Ending::ok); }

  // Ends the handle's last execution for good, before its next is judged.
  void reset() {
    if (on_) drop_listeners();
  }
  // Each switches it on for the execution that is about to start. Results can follow an error, or
  // what seemed the last: on_end() hears of the first end only, and on_use() of what each adds.
  void on_end(Listener listener);
  void on_use(Listener listener);
  // For each result by itself. Zero is no cap.
  void set_caps(std::uint64_t rows, std::uint64_t tokens);
  bool is_on() const { return on_; }
  bool counts_tokens() const { return counts_tokens_; }

  void start();
  // The target has returned from executing; what follows is fetching.
  void executed();
  void next_result() { result_rows_ = result_bytes_ = 0; }
  void count_changed(std::uint64_t rows) { rows_ = rows_.value_or(0) + rows; }
  // Returns false, and counts nothing as delivered, if that takes the result over a cap.
  bool deliver(std::uint64_t rows, std::uint64_t bytes) {
    result_rows_ += rows;
    result_bytes_ += bytes;
    if (result_rows_ > max_rows_ || result_bytes_ > max_bytes_) return false;
    count_changed(rows);
    bytes_ += bytes;
    return true;
  }
  // The cap that deliver() met: its size, and "rows" or "tokens".
  std::pair<std::uint64_t, std::string_view> cap_met() const;
  void capped() { capped_ = true; }
  void end(Ending ending) noexcept;

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr std::uint64_t no_cap = std::numeric_limits<std::uint64_t>::max();

  void drop_listeners();
  void switch_as_needed();

  const Stopwatch& stopwatch_;
  Listener end_listener_;
  Listener use_listener_;
  Clock::time_point started_;
  std::optional<Clock::time_point> executed_;
  Seconds sampled_by_then_{0};
  std::optional<std::uint64_t> rows_;
  std::uint64_t bytes_ = 0;
  std::uint64_t result_rows_ = 0;
  std::uint64_t result_bytes_ = 0;
  std::uint64_t max_rows_ = no_cap;
  std::uint64_t max_bytes_ = no_cap;
  bool on_ = false;
  bool counts_tokens_ = false;
  bool capped_ = false;
};

}  // namespace costfence::gate
