// The limits that calibrate recommends and that the report's slider stops at. They have two
// significant digits, and each is the very number that a policy file would read.
#pragma once

#include <cstddef>
#include <span>

namespace costfence::cli {

// Every step at a multiple of this is a round one: 1, 10 or 100 of its unit.
constexpr std::size_t steps_in_decade = 90;

// 0.001, 0.0011, ... 9.9, 10, 11, ..., or in bytes 1 MiB, 1.1 MiB, ... 990 MiB, 1 GiB, ...
// The last is infinity.
std::span<const double> limit_steps(bool in_bytes);

// The place among those of the lowest limit that passes `cost`.
std::size_t step_for(double cost, bool in_bytes);

}  // namespace costfence::cli
