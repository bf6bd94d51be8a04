#include "gate/stopwatch.h"

#include <algorithm>
#include <array>
#include <limits>
#include <system_error>
#include <thread>
#include <unordered_set>
#include <utility>

namespace costfence::gate {

using namespace std::chrono_literals;

class Watchdog {
 public:
  void watch(Stopwatch& stopwatch) {
    {
      Shard& shard = shard_of(stopwatch);
      const std::lock_guard lock(shard.mutex);
      shard.stopwatches.insert(&stopwatch);
    }
    if (running_.load() || running_.exchange(true)) return;
    try {
      start_background_thread([this] { patrol(); });
    } catch (...) {
      running_ = false;
      forget(stopwatch);
      throw;
    }
  }

  void forget(Stopwatch& stopwatch) {
    Shard& shard = shard_of(stopwatch);
    const std::lock_guard lock(shard.mutex);
    shard.stopwatches.erase(&stopwatch);
  }

 private:
  static constexpr Seconds busy_interval = 10ms;
  static constexpr Seconds quiet_interval = 100ms;
  static constexpr Seconds quiet_after = 1s;

  // Statements come and go on many threads, which should not queue for one lock.
  struct alignas(64) Shard {
    std::mutex mutex;
    std::unordered_set<Stopwatch*> stopwatches;
  };
  struct Round {
    bool any_watched = false;
    bool any_inside = false;
  };

  Shard& shard_of(const Stopwatch& stopwatch) {
    return shards_[reinterpret_cast<std::uintptr_t>(&stopwatch) % shards_.size()];
  }

  Round sample_all(Seconds elapsed) {
    Round round;
    for (Shard& shard : shards_) {
      const std::lock_guard lock(shard.mutex);
      round.any_watched |= !shard.stopwatches.empty();
      for (Stopwatch* stopwatch : shard.stopwatches) {
        round.any_inside |= stopwatch->sample(elapsed, busy_interval);
      }
    }
    return round;
  }

  // Ends when it has had nothing to watch for a while.
  void patrol() {
    auto last_round = std::chrono::steady_clock::now();
    for (Seconds quiet_for{0};;) {
      std::this_thread::sleep_for(quiet_for < quiet_after ? busy_interval : quiet_interval);
      const auto now = std::chrono::steady_clock::now();
      const Seconds elapsed = now - std::exchange(last_round, now);
      const Round round = sample_all(elapsed);
      quiet_for = round.any_inside ? Seconds{0} : quiet_for + elapsed;
      if (round.any_watched || quiet_for < quiet_after) continue;
      running_ = false;
      if (!sample_all(Seconds{0}).any_watched || running_.exchange(true)) return;
    }
  }

  std::array<Shard, 31> shards_;
  std::atomic<bool> running_ = false;
};

Stopwatch::~Stopwatch() {
  if (watched_in_ != fork_generation()) return;
  leave();
  process_wide<Watchdog>().forget(*this);
}

void Stopwatch::start(Seconds limit, bool measured) {
  const bool limited = limit > Seconds{0};
  spent_.store(0, std::memory_order_relaxed);
  limit_.store(limited ? limit.count() : std::numeric_limits<double>::infinity(),
               std::memory_order_relaxed);
  if ((!limited && !measured) || watched_in_ == fork_generation()) return;
  process_wide<Watchdog>().watch(*this);
  watched_in_ = fork_generation();
}

bool Stopwatch::sample(Seconds since_last_sample, Seconds usual_interval) {
  std::uint64_t call = call_.load(std::memory_order_acquire);
  const bool same_call = std::exchange(last_sampled_call_, call) == call;
  if (call == outside || call == cancelling) return false;
  const double spent =
      (same_call ? since_last_sample : std::min(since_last_sample, usual_interval)).count();
  // Fails if that call has returned in the meantime.
  if (spent_.fetch_add(spent) + spent < limit_.load() ||
      !call_.compare_exchange_strong(call, cancelling)) {
    return true;
  }
  try {
    // A driver's cancel waits for its server, and other statements must not wait with it.
    start_background_thread([this] { keep_cancelling(); });
  } catch (const std::system_error&) {
    keep_cancelling();
  }
  return true;
}

// A cancel is lost if it comes just before the driver sends the request.
void Stopwatch::keep_cancelling() {
  std::unique_lock lock(mutex_);
  for (bool again = false;; again = true) {
    lock.unlock();
    cancel_(again);
    lock.lock();
    if (changed_.wait_for(lock, again ? 1000ms : 250ms, [this] { return returned_; })) break;
  }
  cancel_over_ = true;
  changed_.notify_all();
}

void Stopwatch::await_cancel() {
  std::unique_lock lock(mutex_);
  returned_ = true;
  changed_.notify_all();
  changed_.wait(lock, [this] { return cancel_over_; });
  returned_ = cancel_over_ = false;
}

}  // namespace costfence::gate
