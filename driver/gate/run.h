// The gate's side of one statement handle: what is running on it, and for how long it may.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "engines/reading.h"
#include "gate/meter.h"
#include "gate/stopwatch.h"
#include "gate/verdict.h"

namespace costfence::gate {

class Run {
 public:
  explicit Run(std::function<void()> cancel_statement)
      : stopwatch([this, cancel = std::move(cancel_statement)](bool again) {
          if (interrupt_check()) return;
          cancel();
          if (again) try_second_cancel();
        }) {}

  // The application's SQLCancel, from any thread. Returns false if no check is under way, in which
  // case the driver must be told.
  bool cancel() {
    cancelled = true;
    return interrupt_check();
  }

  bool has_one_result() const {
    return !reading ||
           (reading->statements <= 1 && !reading->may_return_more && parameter_sets == 1);
  }

  // SQL Server reaches a batch's later statements only as the earlier ones' results are read.
  void went_further() const;

  std::atomic<bool> cancelled = false;  // since the current call began
  Seconds application_timeout{0};

  // Null for a catalog function.
  std::shared_ptr<const engines::Reading> reading;
  std::size_t parameter_sets = 1;
  Verdict verdict;
  Seconds limit{0};
  bool began_in_transaction = false;
  bool may_be_cut_short = false;                         // a lone query outside any transaction
  const std::function<void()>* second_cancel = nullptr;  // the engine's, which may be empty

 private:
  friend class Check;
  bool interrupt_check();
  void try_second_cancel() const noexcept;

  std::mutex mutex_;
  std::optional<std::stop_source> check_;

 public:
  Stopwatch stopwatch;  // after all that a cancel uses, so that none outlives it
  Meter meter{stopwatch};
};

// While it lives, CostFence is talking to the server on its own account. A time-out or the
// application's cancel then requests a stop.
class Check {
 public:
  // Nothing starts until stop() is first called: most statements never need it.
  Check(Run& run, Seconds limit) : run_(run), limit_(limit) {}
  Check(const Check&) = delete;
  Check& operator=(const Check&) = delete;
  ~Check();

  const std::stop_token& stop();
  bool timed_out() const { return token_.stop_requested() && !run_.cancelled; }
  Seconds limit() const { return limit_; }

 private:
  Run& run_;
  Seconds limit_;
  std::stop_token token_;
};

}  // namespace costfence::gate
