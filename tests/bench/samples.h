#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace costfence::client {

// The seconds that each of many runs took.
class Samples {
 public:
  // `work` returns how many runs it stands for.
  template <class Work>
  void time(Work work) {
    const auto began = std::chrono::steady_clock::now();
    const double runs = work();
    seconds_.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count() / runs);
  }

  double percentile(std::size_t percent) {
    std::ranges::sort(seconds_);
    return seconds_.at(seconds_.size() * percent / 100);
  }

 private:
  std::vector<double> seconds_;
};

}  // namespace costfence::client
