#include "gate/meter.h"

#include <algorithm>

#include "support/log.h"

namespace costfence::gate {

void Meter::on_end(std::function<void(const Tally&)> listener) {
  listeners_.push_back(std::move(listener));
}

void Meter::start() {
  if (!is_on()) return;
  started_ = Clock::now();
  executed_.reset();
  rows_.reset();
}

void Meter::executed() {
  executed_ = Clock::now();
  sampled_by_then_ = stopwatch_.spent();
}

void Meter::end(Ending ending) noexcept {
  if (!is_on()) return;
  // Fetches read no clock, so their time is sampled. That is too coarse for a quick result, which
  // is timed from end to end, provided that it was read at all.
  constexpr Seconds quick{0.05};
  const auto now = Clock::now();
  Seconds fetching = now - executed_.value_or(now);
  if (fetching > quick || !rows_)
    fetching = std::clamp(stopwatch_.spent() - sampled_by_then_, Seconds{0}, fetching);
  const Tally tally{ending, executed_.value_or(now) - started_ + fetching, rows_};
  for (const auto& listener : listeners_) {
    try {
      listener(tally);
    } catch (const std::exception& error) {
      log::error(error.what());
    }
  }
  listeners_.clear();
}

}  // namespace costfence::gate
