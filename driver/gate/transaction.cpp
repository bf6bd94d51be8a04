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
  if (reading.may_change_plans()) engines::schema_changed();
  for (const Step step : reading.transaction_steps) {
    if (step == Step::begin) {
      if (caller_.autocommit && depth_ == 0) lost_ = false;  // the application has started over
      depth_ = reading.transactions_nest ? depth_ + 1 : 1;
    } else if (step == Step::start_implicitly || step == Step::start_explicitly) {
      if (is_open() && caller_.autocommit && depth_ == 0) depth_ = 1;
      implicit_ = step == Step::start_implicitly;
    } else if (step == Step::commit && reading.transactions_nest &&
               depth_ > (is_implicit() ? 0 : 1)) {
      if (succeeded) --depth_;
    } else if (succeeded || lost_) {
      ended();
      has_work_ = reading.work != engines::Work::control;  // more may follow in the batch
    }
  }
  if (!is_implicit() && depth_ == 0) has_work_ = false;
  caller_.in_transaction = is_open() || !caller_.autocommit;
  has_writes_ |= succeeded && reading.writes && is_open();
  caller_.uncommitted_ddl |= reading.changes_schema && is_open();
}

void Transaction::set_autocommit(bool on) {
  if (on && !caller_.autocommit) ended();
  caller_.autocommit = on;
}

void Transaction::ended() {
  depth_ = 0;
  has_work_ = has_writes_ = lost_ = caller_.in_transaction = false;
  // Only now do other connections plan with the new schema.
  if (std::exchange(caller_.uncommitted_ddl, false)) engines::schema_changed();
}

bool Transaction::roll_back() {
  bool had_one = false;
  try {
    if (!caller_.autocommit) {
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
