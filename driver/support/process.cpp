#include "support/process.h"

#include <pthread.h>

#include <csignal>
#include <ctime>
#include <thread>

#include "support/log.h"
#include "support/scope_exit.h"

namespace costfence {
namespace {

std::atomic<unsigned> forks = 0;
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { ++forks; });

}  // namespace

unsigned fork_generation() { return forks.load(std::memory_order_relaxed); }

void start_background_thread(std::function<void()> work) {
  // A new thread inherits its creator's signal mask.
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  const ScopeExit restore([&] { pthread_sigmask(SIG_SETMASK, &previous, nullptr); });
  std::thread([work = std::move(work)] {
    pthread_setname_np(pthread_self(), "costfence");
    try {
      work();
    } catch (const std::exception& error) {
      log::error(std::string("background work failed: ") + error.what());
    }
  }).detach();
}

CoarseClock::time_point CoarseClock::now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return time_point(std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec));
}

}  // namespace costfence
