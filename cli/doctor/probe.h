// A connection of the doctor's own, in the place of an application's.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engines/engine.h"
#include "gate/run.h"
#include "gate/transaction.h"

namespace costfence::cli::doctor {

constexpr Seconds patience{15};

// Calls `action` with a token that asks it to stop after `limit`.
template <class Action>
auto within(Seconds limit, Action action) {
  gate::Run run([] {});
  gate::Check check(run, limit);
  return action(check.stop());
}

// Closing it ends its transaction and drops its temporary tables.
class Probe {
 public:
  explicit Probe(const target::Login& login, policy::Engine wanted = policy::Engine::automatic);
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe();

  target::Session& session() { return session_; }
  policy::Engine engine_name() const { return engine_name_; }
  engines::Engine& engine() { return *engine_; }

  // Runs it, and tells the engine as the gate would. Returns the rows of its first result.
  std::vector<target::Row> run(const std::string& sql, Seconds limit = patience);
  // The same, for what a test needs but does not judge: if it is denied, the test is skipped.
  void arrange(const std::string& sql);
  // The test fails unless all of it has a price.
  engines::Price price(const std::string& sql, const sql::Values& values = {});

 private:
  target::Session session_;
  engines::Caller caller_;
  gate::Transaction transaction_;
  policy::Engine engine_name_{};
  std::unique_ptr<engines::Engine> engine_;
};

}  // namespace costfence::cli::doctor
