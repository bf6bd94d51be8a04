// The sizes that calibrate recommends and that the report's slider stops at.
#pragma once

#include <cmath>
#include <initializer_list>
#include <limits>
#include <vector>

namespace costfence::cli {

// 1 MiB, 1.1 MiB, ... 990 MiB, 1 GiB, ... 990 PiB, in bytes, and then infinity: two significant
// digits of the unit that each is shown in, so that it is the very size that a policy would read.
inline const std::vector<double>& size_steps() {
  static const std::vector<double> sizes = [] {
    std::vector<double> made;
    for (const int unit_bits : {20, 30, 40, 50}) {
      for (const int tenths : {1, 10, 100}) {
        for (int digits = 10; digits < 100; ++digits) {
          made.push_back(std::ldexp(digits * tenths / 10.0, unit_bits));
        }
      }
    }
    made.push_back(std::numeric_limits<double>::infinity());
    return made;
  }();
  return sizes;
}

}  // namespace costfence::cli
