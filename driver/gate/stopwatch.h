// Counts the time that a caller spends waiting inside the driver, and cancels when it is up.
//
// A fetch is too quick to afford a clock or a lock, so it only flips a flag, which one watchdog
// thread samples for the whole process.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>

#include "support/process.h"

namespace costfence::gate {

class Stopwatch {
 public:
  // `cancel` is called from another thread, and again at intervals until the call returns.
  explicit Stopwatch(std::function<void(bool again)> cancel) : cancel_(std::move(cancel)) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch();

  // Zero is no limit. Time is then counted only if it is to be `measured`.
  void start(Seconds limit, bool measured = false);
  // To within the watchdog's interval.
  Seconds spent() const { return Seconds(spent_.load(std::memory_order_relaxed)); }

  void enter() { call_.store(++calls_, std::memory_order_release); }

  // Returns whether the call was cancelled. By then the cancel is over, so it cannot hit the
  // connection's next statement.
  bool leave() {
    if (call_.exchange(outside, std::memory_order_acq_rel) != cancelling) [[likely]] {
      return false;
    }
    await_cancel();
    return true;
  }

 private:
  friend class Watchdog;
  static constexpr std::uint64_t outside = 0;
  static constexpr std::uint64_t cancelling = 1;

  // Returns whether the caller is inside.
  bool sample(Seconds since_last_sample, Seconds usual_interval);
  void keep_cancelling();
  void await_cancel();

  std::function<void(bool again)> cancel_;
  std::atomic<std::uint64_t> call_ = outside;  // else the number of the call under way
  std::uint64_t calls_ = cancelling;
  std::atomic<double> limit_ = 0;  // both in seconds
  std::atomic<double> spent_ = 0;
  std::uint64_t last_sampled_call_ = outside;  // the watchdog's own
  std::optional<unsigned> watched_in_;         // a fork generation

  std::mutex mutex_;
  std::condition_variable changed_;
  bool returned_ = false;
  bool cancel_over_ = false;
};

}  // namespace costfence::gate
