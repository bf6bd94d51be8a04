#include "gate/meter.h"

#include <algorithm>

#include "support/log.h"

namespace costfence::gate {

void Meter::on_end(std::function<void(const Tally&)> listener) {
  listeners_.push_back(std::move(listener));
  on_ = true;
}

void Meter::set_caps(std::uint64_t rows, std::uint64_t tokens) {
  max_rows_ = rows > 0 ? rows : no_cap;
  max_bytes_ = tokens > 0 ? tokens * bytes_for_each_token : no_cap;
  counts_tokens_ = tokens > 0 || (counts_tokens_ && !listeners_.empty());
  on_ = rows > 0 || tokens > 0 || !listeners_.empty();
}

std::pair<std::uint64_t, std::string_view> Meter::cap_met() const {
  if (result_rows_ > max_rows_) return {max_rows_, "rows"};
  return {max_bytes_ / bytes_for_each_token, "tokens"};
}

void Meter::start() {
  if (!is_on()) return;
  started_ = Clock::now();
  executed_.reset();
  rows_.reset();
  bytes_ = 0;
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
  const Tally tally{capped_ && ending == Ending::ok ? Ending::capped : ending,
                    executed_.value_or(now) - started_ + fetching, rows_,
                    (bytes_ + bytes_for_each_token - 1) / bytes_for_each_token};
  for (const auto& listener : listeners_) {
    try {
      listener(tally);
    } catch (const std::exception& error) {
      log::error(error.what());
    }
  }
  listeners_.clear();
  // The caps stay until the next execution: results can follow an error, or what seemed the last.
  counts_tokens_ = max_bytes_ != no_cap;
  on_ = counts_tokens_ || max_rows_ != no_cap;
  capped_ = false;
}

}  // namespace costfence::gate
