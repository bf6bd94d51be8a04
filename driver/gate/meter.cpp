#include "gate/meter.h"

#include <algorithm>

#include "support/log.h"

namespace costfence::gate {
namespace {

void tell(const Meter::Listener& listener, const Tally& tally) noexcept {
  try {
    if (listener) listener(tally);
  } catch (const std::exception& error) {
    log::error(error.what());
  }
}

}  // namespace

void Meter::on_end(Listener listener) {
  end_listener_ = std::move(listener);
  switch_as_needed();
}

void Meter::on_use(Listener listener) {
  use_listener_ = std::move(listener);
  switch_as_needed();
}

void Meter::drop_listeners() {
  end(Ending::ok);
  on_use(nullptr);
}

void Meter::set_caps(std::uint64_t rows, std::uint64_t tokens) {
  max_rows_ = rows > 0 ? rows : no_cap;
  max_bytes_ = tokens > 0 ? tokens * bytes_for_each_token : no_cap;
  switch_as_needed();
}

void Meter::switch_as_needed() {
  counts_tokens_ = max_bytes_ != no_cap || use_listener_;
  on_ = counts_tokens_ || max_rows_ != no_cap || end_listener_;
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
  tell(std::exchange(end_listener_, nullptr), tally);
  if (tally.tokens > 0 || tally.elapsed > Seconds{0}) tell(use_listener_, tally);

  // Whatever follows is fetching, and is counted afresh.
  executed_ = started_ = now;
  sampled_by_then_ = stopwatch_.spent();
  rows_.reset();
  bytes_ = 0;
  switch_as_needed();
  capped_ = false;
}

}  // namespace costfence::gate
