// State that belongs to the whole process, in a library that is only its guest.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>

namespace costfence {

// Changes in a forked child. Cheaper to read than the process id.
unsigned fork_generation();

// The process's one T. A forked child gets a fresh one and never touches its parent's, whose
// locks may be held and whose sockets are not its own. Nothing is destroyed at exit, when other
// threads may still be using it.
template <class T>
T& process_wide() {
  struct Slot {
    unsigned generation;
    Slot* inherited;  // kept reachable, since it is abandoned rather than leaked
    T value{};
  };
  static std::atomic<Slot*> current = nullptr;
  Slot* slot = current.load(std::memory_order_acquire);
  if (slot == nullptr || slot->generation != fork_generation()) [[unlikely]] {
    std::unique_ptr<Slot> fresh(new Slot{fork_generation(), slot});
    if (current.compare_exchange_strong(slot, fresh.get())) slot = fresh.release();
  }
  return slot->value;
}

// Runs `work` on a detached thread that takes none of the host's signals and lets nothing escape.
void start_background_thread(std::function<void()> work);

// A monotonic clock that is a few milliseconds coarse and nearly free to read.
struct CoarseClock {
  using duration = std::chrono::duration<double>;
  using rep = duration::rep;
  using period = duration::period;
  using time_point = std::chrono::time_point<CoarseClock>;
  static constexpr bool is_steady = true;
  static time_point now();
};

using Seconds = std::chrono::duration<double>;

}  // namespace costfence
