#include "gate/transaction.h"

#include <fmt/core.h>

#include <utility>

#include "engines/catalog.h"
#include "sql/diagnostic.h"
#include "support/log.h"

namespace costfence::gate {

using Step = engines::TransactionStep;

void Transaction::ran(const engines::Reading& reading, bool succeeded) {
  has_work_ |= reading.work != engines::Work::control || reading.writes;
  if (reading.changes_schema || reading.changes_unseen) engines::schema_changed();
  for (const Step step : reading.transaction_steps) {
    if (step == Step::begin) {
      if (!manual_ && depth_ == 0) lost_ = false;  // the application has started over
      ++depth_;
    } else if (step == Step::start_implicitly || step == Step::start_explicitly) {
      if (is_open() && !manual_ && depth_ == 0) depth_ = 1;
      implicit_ = step == Step::start_implicitly;
    } else if (step == Step::commit && depth_ > (manual_ || implicit_ ? 0 : 1)) {
      if (succeeded) --depth_;
    } else if (succeeded || lost_) {
      ended();
      has_work_ = reading.work != engines::Work::control;  // more may follow in the batch
    }
  }
  if (!manual_ && !implicit_ && depth_ == 0) has_work_ = false;
  has_writes_ |= succeeded && reading.writes && is_open();
  caller_.uncommitted_ddl |= reading.changes_schema && is_open();
}

void Transaction::set_autocommit(bool on) {
  if (on && manual_) ended();
  manual_ = !on;
}

void Transaction::ended() {
  depth_ = 0;
  has_work_ = has_writes_ = lost_ = false;
  // Only now do other connections plan with the new schema.
  if (std::exchange(caller_.uncommitted_ddl, false)) engines::schema_changed();
}

bool Transaction::roll_back() {
  bool had_one = false;
  try {
    if (manual_) {
      caller_.session.roll_back();  // succeeds either way
    } else {
      caller_.session.run("ROLLBACK");
      had_one = true;
    }
  } catch (const sql::Error& error) {
    log::info(fmt::format("nothing was left to roll back (SQLSTATE {})", error.first().state));
  }
  ended();
  return had_one;
}

}  // namespace costfence::gate
