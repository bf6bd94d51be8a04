// Writes one connection's decisions to the audit log.
#pragma once

#include <memory>
#include <optional>

#include "audit/events.h"
#include "audit/file.h"
#include "gate/judge.h"
#include "gate/run.h"
#include "ledger/budgets.h"
#include "ledger/requests.h"
#include "sql/diagnostic.h"

namespace costfence::gate {

// What the gate made of one execution, or would have if it were enforcing.
struct Ruling {
  std::optional<sql::Error> objection;
  bool unknown = false;  // observe mode could not find out without touching the caller's connection
  Seconds took{0};
  std::optional<ledger::Request> request;  // that it filed, or by whose approval it runs
};

// Throws policy::Error unless the settings' log can be written.
void require_audit_log(const policy::Settings& settings);

class Recorder {
 public:
  // Writes the check event. If the statement `will_run`, its end will write the done event.
  void record(Run& run, Known& known, const ledger::Identity& identity, policy::Engine engine,
              const Ruling& ruling, bool will_run);
  void identity_changed() { settings_.reset(); }

 private:
  std::shared_ptr<const policy::Settings> settings_;  // for which these two were made
  std::shared_ptr<const audit::Destination> destination_;
  audit::Fields connection_;
};

}  // namespace costfence::gate
