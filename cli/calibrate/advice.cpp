#include "cli/calibrate/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace costfence::cli::calibration {
namespace {

constexpr std::uint64_t fewest_statements = 30;

using Steps = std::map<double, Step>;
using Notes = std::vector<std::string>;

bool is_timed(const Steps::value_type& step) {
  return step.second.fast.count + step.second.slow.count > 0;
}

// The lowest step that passes this share. It goes by cost alone, so refused statements count too.
Steps::const_iterator percentile(const Evidence& evidence, double percent) {
  constexpr double rounding_error = 1e-6;
  const double wanted = static_cast<double>(evidence.priced) * percent / 100 - rounding_error;
  auto step = evidence.steps.begin();
  for (auto passed = step->second.priced; static_cast<double>(passed) < wanted;) {
    passed += (++step)->second.priced;
  }
  return step;
}

double limit_to_pass(const Evidence& evidence, double percent, Notes& notes) {
  if (percent < 100 && static_cast<double>(evidence.priced) * (100 - percent) < 100) {
    notes.push_back(fmt::format("{} statements are too few to tell {}% from all of them.",
                                evidence.priced, percent));
  }
  return percentile(evidence, percent)->first;
}

// Where time would reach the target between a fast step and the slow one after it, on log scales.
double crossing(const Evidence& evidence, const Steps::value_type& low,
                const Steps::value_type& high, double max_seconds) {
  if (std::isinf(high.first)) return low.first;
  const auto typical = [](const Runs& runs) {
    return runs.log_seconds / static_cast<double>(runs.count);
  };
  const double fast = typical(low.second.fast);
  const double rise = typical(high.second.slow) - fast;
  const double way = rise > 0 ? std::clamp((std::log(max_seconds) - fast) / rise, 0.0, 1.0) : 0;
  double cost = low.first * std::pow(high.first / low.first, way) * (1 - 1e-9);
  // The slow step holds costs up to a tenth below its own, and all of them are to be refused.
  cost = std::min(cost, high.first / 1.25);
  return std::max(evidence.step_of(cost), low.first);
}

// The costliest step that ran, but for the last per cent where it lies far from all the rest.
double highest_usual_cost(const Evidence& evidence) {
  constexpr double far = 10;
  double highest = 0;
  std::uint64_t passed = 0;
  for (const auto& step : evidence.steps) {
    if (!is_timed(step)) continue;
    if (passed * 100 >= evidence.timed * 99 && step.first > highest * far) break;
    passed += step.second.fast.count + step.second.slow.count;
    highest = step.first;
  }
  return highest;
}

// The limit that misjudges the fewest: fast statements refused, plus slow ones passed. An outlier
// is one vote, however far out it lies.
std::optional<double> limit_for_time(const Evidence& evidence, double max_seconds, Notes& notes) {
  const Steps& steps = evidence.steps;
  std::int64_t gain = 0;  // over refusing everything
  std::int64_t best_gain = 0;
  auto best = steps.end();
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    gain += static_cast<std::int64_t>(step->second.fast.count) -
            static_cast<std::int64_t>(step->second.slow.count);
    if (gain > best_gain) {
      best_gain = gain;
      best = step;
    }
  }
  if (best == steps.end()) {
    notes.push_back(fmt::format(
        "No limit helps: even the cheapest statements mostly take over {} s. Give a higher "
        "--max-seconds, or use --pass.",
        max_seconds));
    return std::nullopt;
  }
  // The gain did not rise at the next step, so that has a slow statement.
  const auto next = std::find_if(std::next(best), steps.end(), is_timed);
  if (next != steps.end()) return crossing(evidence, *best, *next, max_seconds);
  notes.push_back(fmt::format(
      "Even the costliest statements mostly took {} s or less, so the log does not show where "
      "slow ones begin. This limit only covers the costs that were seen to run.",
      max_seconds));
  return highest_usual_cost(evidence);
}

std::optional<double> choose(const Evidence& evidence, const CalibrationTarget& target,
                             Notes& notes) {
  const std::uint64_t usable = target.pass ? evidence.priced : evidence.timed;
  if (usable < fewest_statements) {
    notes.push_back(fmt::format(
        "Too little data: it takes {} statements with a cost{}, and the log has {}. Let "
        "`mode: observe` run for longer.",
        fewest_statements, target.pass ? "" : " and a time", usable));
    return std::nullopt;
  }
  if (target.pass ? evidence.steps.size() < 2
                  : std::ranges::count_if(evidence.steps, is_timed) < 2) {
    notes.emplace_back("Too little data: all the statements cost about the same.");
    return std::nullopt;
  }
  const auto limit = target.pass ? limit_to_pass(evidence, *target.pass, notes)
                                 : limit_for_time(evidence, target.max_seconds, notes);
  if (!limit || std::isfinite(*limit)) return limit;
  notes.emplace_back("No limit helps: the costs are too high to be real.");
  return std::nullopt;
}

void add_cautions(Advice& advice) {
  const Evidence& evidence = *advice.evidence;
  if (advice.slow_missed.count > advice.slow_refused.count) {
    advice.notes.emplace_back(
        "Most slow statements cost less than this limit. Only max_seconds in the policy stops "
        "those.");
  }
  if (evidence.priced > evidence.timed) {
    advice.notes.push_back(fmt::format(
        "With a cost but no time (refused, failed, cancelled or cut short): {}. They count as "
        "refused or passed, but not as fast, slow or time saved.",
        evidence.priced - evidence.timed));
  }
  if (evidence.stopped > 0) {
    advice.notes.push_back(
        fmt::format("Stopped by a time limit: {}. They count as slow, for as long as they ran.",
                    evidence.stopped));
  }
  if (evidence.unpriced > 0) {
    advice.notes.push_back(fmt::format(
        "Not priced: {}. Enforcing may refuse these at any limit: see `unpriced` in the policy.",
        evidence.unpriced));
  }
}

}  // namespace

Advice advise(const Evidence& evidence, const CalibrationTarget& target) {
  Advice advice{.evidence = &evidence};
  advice.max_cost = choose(evidence, target, advice.notes);
  if (!advice.max_cost) return advice;
  for (const auto& [cost, step] : evidence.steps) {
    const bool refused = cost > *advice.max_cost;
    advice.refused += refused ? step.priced : 0;
    advice.dollars_saved += refused ? step.dollars : 0;
    advice.dollars_in_all += step.dollars;
    (refused ? advice.fast_refused : advice.fast_passed).add(step.fast, false);
    (refused ? advice.slow_refused : advice.slow_missed).add(step.slow, true);
  }
  add_cautions(advice);
  return advice;
}

}  // namespace costfence::cli::calibration
