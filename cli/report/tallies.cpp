#include "cli/report/tallies.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "cli/limit_steps.h"
#include "support/text.h"

namespace costfence::cli {
namespace {

// Each is a multiple of the one before, so periods merge whole.
std::int64_t wider_than(std::int64_t seconds) {
  constexpr std::array widths{5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 86400, 7 * 86400};
  const auto next = std::ranges::upper_bound(widths, seconds);
  return next == widths.end() ? seconds * 2 : *next;
}

}  // namespace

double CostAndTime::within_slider(double cost) const {
  const auto limits = limit_steps(in_bytes_);
  return std::clamp(cost, limits.front(), limits[limits.size() - 2]);  // the last is infinity
}

std::size_t CostAndTime::place_of(double cost) const {
  return step_for(within_slider(cost), in_bytes_);
}

void CostAndTime::add_statement(double cost, double dollars_spent) {
  Step& step = steps_[place_of(cost)];
  ++step.statements;
  step.dollars += dollars_spent;
}

void CostAndTime::add_run(double cost, double elapsed_ms) {
  constexpr double slow_ms = 1000;
  Step& step = steps_[place_of(cost)];
  ++step.timed;
  if (elapsed_ms > slow_ms) ++step.slow;
  step.elapsed_ms += elapsed_ms;
  step.slowest_ms = std::max(step.slowest_ms, elapsed_ms);

  constexpr double cells_in_decade = 12;
  const double x = std::log10(within_slider(cost));
  const double y = std::log10(std::clamp(elapsed_ms, 0.01, 1e8));
  Cell& cell = cells_[{std::lround(x * cells_in_decade), std::lround(y * cells_in_decade)}];
  ++cell.runs;
  cell.log_costs += x;
  cell.log_times += y;
}

Json CostAndTime::steps() const {
  Json steps = Json::array();
  for (const auto& [place, step] : steps_) {
    steps.push_back({{"up_to", limit_steps(in_bytes_)[place]},
                     {"statements", step.statements},
                     {"timed", step.timed},
                     {"slow", step.slow},
                     {"elapsed_ms", step.elapsed_ms},
                     {"slowest_ms", step.slowest_ms}});
    if (in_bytes_) steps.back()["dollars"] = step.dollars;
  }
  return steps;
}

Json CostAndTime::stops(std::optional<double> limit) const {
  if (steps_.empty()) return Json::array();
  const auto limits = limit_steps(in_bytes_);
  std::size_t low = steps_.begin()->first;
  std::size_t high = steps_.rbegin()->first;
  // A limit far from every cost would squeeze the plot into a corner.
  constexpr double far = 1000;
  if (limit && *limit > limits[low] / far && *limit < limits[high] * far) {
    low = std::min(low, place_of(*limit));
    high = std::max(high, place_of(*limit));
  }
  const std::size_t first = low == 0 ? 0 : (low - 1) / steps_in_decade * steps_in_decade;
  const std::size_t last =
      std::min((high / steps_in_decade + 1) * steps_in_decade, limits.size() - 2);
  const auto stops = limits.subspan(first, last - first + 1);
  return std::vector(stops.begin(), stops.end());
}

Json CostAndTime::points() const {
  Json points = Json::array();
  for (const auto& [place, cell] : cells_) {
    const auto mean = [runs = static_cast<double>(cell.runs)](double logs) {
      return parse_number(fmt::format("{:.4g}", std::pow(10, logs / runs))).value();
    };
    points.push_back({mean(cell.log_costs), mean(cell.log_times), cell.runs});
  }
  return points;
}

void Timeline::add(double time, bool refused, bool observed) {
  constexpr std::int64_t most_periods = 100;
  const auto start_of = [this](std::int64_t second) { return second - second % seconds_; };
  Period& period = periods_[start_of(static_cast<std::int64_t>(time))];
  if (refused) ++(observed ? period.would_refuse : period.refused);

  while ((periods_.rbegin()->first - periods_.begin()->first) / seconds_ >= most_periods) {
    seconds_ = wider_than(seconds_);
    for (const auto& [start, narrow] : std::exchange(periods_, {})) {
      Period& wide = periods_[start_of(start)];
      wide.refused += narrow.refused;
      wide.would_refuse += narrow.would_refuse;
    }
  }
}

Json Timeline::describe() const {
  Json periods = Json::array();
  if (!periods_.empty()) {
    for (auto at = periods_.begin()->first; at <= periods_.rbegin()->first; at += seconds_) {
      const Period period = periods_.contains(at) ? periods_.at(at) : Period{};
      periods.push_back(
          {{"start", at}, {"refused", period.refused}, {"would_refuse", period.would_refuse}});
    }
  }
  return {{"seconds", seconds_}, {"periods", periods}};
}

}  // namespace costfence::cli
