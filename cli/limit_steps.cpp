#include "cli/limit_steps.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <limits>
#include <vector>

#include "support/text.h"

namespace costfence::cli {
namespace {

std::vector<double> cost_steps() {
  std::vector<double> steps;
  for (int exponent = -4; exponent < 22; ++exponent) {
    for (int digits = 10; digits < 100; ++digits) {
      // By way of text, since multiplying rounds differently.
      steps.push_back(parse_number(fmt::format("{}e{}", digits, exponent)).value_or(0));
    }
  }
  steps.push_back(std::numeric_limits<double>::infinity());
  return steps;
}

std::vector<double> size_steps() {
  std::vector<double> steps;
  for (const int unit_bits : {20, 30, 40, 50}) {
    for (const int tenths : {1, 10, 100}) {
      for (int digits = 10; digits < 100; ++digits) {
        steps.push_back(std::ldexp(digits * tenths / 10.0, unit_bits));
      }
    }
  }
  steps.push_back(std::numeric_limits<double>::infinity());
  return steps;
}

}  // namespace

std::span<const double> limit_steps(bool in_bytes) {
  static const std::vector<double> costs = cost_steps();
  static const std::vector<double> sizes = size_steps();
  return in_bytes ? sizes : costs;
}

std::size_t step_for(double cost, bool in_bytes) {
  const auto steps = limit_steps(in_bytes);
  return static_cast<std::size_t>(std::ranges::lower_bound(steps, cost) - steps.begin());
}

}  // namespace costfence::cli
