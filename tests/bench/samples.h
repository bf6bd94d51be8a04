#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <vector>

namespace costfence::client {

// The processor time of this thread, which leaves out its waiting for a server.
struct BusyClock {
  static std::chrono::nanoseconds now() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }
};

// The seconds that each of many runs took.
class Samples {
 public:
  // `work` returns how many runs it stands for.
  template <class Clock = std::chrono::steady_clock, class Work>
  void time(Work work) {
    const auto began = Clock::now();
    const double runs = work();
    seconds_.push_back(std::chrono::duration<double>(Clock::now() - began).count() / runs);
  }

  double percentile(std::size_t percent) {
    std::ranges::sort(seconds_);
    return seconds_.at(seconds_.size() * percent / 100);
  }

 private:
  std::vector<double> seconds_;
};

}  // namespace costfence::client
