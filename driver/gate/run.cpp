#include "gate/run.h"

#include "engines/catalog.h"
#include "support/log.h"

namespace costfence::gate {

void Run::went_further() const {
  if (!has_one_result() && reading->may_change_plans()) engines::schema_changed();
}

bool Run::interrupt_check() {
  std::unique_lock lock(mutex_);
  if (!check_) return false;
  std::stop_source source = *check_;
  lock.unlock();
  source.request_stop();
  return true;
}

void Run::try_second_cancel() const noexcept {
  try {
    if (second_cancel != nullptr && *second_cancel) (*second_cancel)();
  } catch (const std::exception&) {
    log::error("a statement is past its time limit, and could not be cancelled");
  }
}

const std::stop_token& Check::stop() {
  if (token_.stop_possible()) return token_;
  run_.stopwatch.start(limit_);
  {
    const std::lock_guard lock(run_.mutex_);
    token_ = run_.check_.emplace().get_token();
    if (run_.cancelled) run_.check_->request_stop();
  }
  run_.stopwatch.enter();
  return token_;
}

Check::~Check() {
  if (!token_.stop_possible()) return;
  run_.stopwatch.leave();
  const std::lock_guard lock(run_.mutex_);
  run_.check_.reset();
}

}  // namespace costfence::gate
