#include "cli/report/tallies.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "cli/size_steps.h"
#include "support/text.h"

namespace costfence::cli {
namespace {

using Json = nlohmann::json;

// page.js keeps its slider within these costs.
constexpr int least_power = -4;
double bounded(double cost) { return std::clamp(cost, 1e-4, 1e20); }

// A step holds the costs that round up to one number of two significant digits.
constexpr int steps_in_decade = 90;

int step_of(double cost) {
  constexpr double rounding_error = 1e-11;
  const int power = static_cast<int>(std::floor(std::log10(bounded(cost))));
  const double digits = std::ceil(bounded(cost) / std::pow(10, power - 1) - rounding_error);
  return (power - least_power) * steps_in_decade + static_cast<int>(digits) - 10;
}

// By way of text, to get the very number that the page's slider makes.
double top_of(int step) {
  const int power = step / steps_in_decade + least_power;
  return parse_number(fmt::format("{}e{}", step % steps_in_decade + 10, power - 1)).value();
}

// Each is a multiple of the one before, so periods merge whole.
std::int64_t wider_than(std::int64_t seconds) {
  constexpr std::array widths{5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 86400, 7 * 86400};
  const auto next = std::ranges::upper_bound(widths, seconds);
  return next == widths.end() ? seconds * 2 : *next;
}

}  // namespace

double CostAndTime::within_slider(double cost) const {
  if (!in_bytes_) return bounded(cost);
  const std::vector<double>& sizes = size_steps();
  return std::clamp(cost, sizes.front(), sizes[sizes.size() - 2]);  // the last is infinity
}

CostAndTime::Step& CostAndTime::step_for(double cost) {
  if (!in_bytes_) return steps_[step_of(cost)];
  const auto size = std::ranges::lower_bound(size_steps(), within_slider(cost));
  return steps_[static_cast<int>(size - size_steps().begin())];
}

void CostAndTime::add_statement(double cost, double dollars_spent) {
  Step& step = step_for(cost);
  ++step.statements;
  step.dollars += dollars_spent;
}

void CostAndTime::add_run(double cost, double elapsed_ms) {
  constexpr double slow_ms = 1000;
  Step& step = step_for(cost);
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
  for (const auto& [number, step] : steps_) {
    steps.push_back(
        {{"up_to", in_bytes_ ? size_steps().at(static_cast<std::size_t>(number)) : top_of(number)},
         {"statements", step.statements},
         {"timed", step.timed},
         {"slow", step.slow},
         {"elapsed_ms", step.elapsed_ms},
         {"slowest_ms", step.slowest_ms}});
    if (in_bytes_) steps.back()["dollars"] = step.dollars;
  }
  return steps;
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
