// What the gate needs from a kind of database.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "engines/reading.h"
#include "plan/plan.h"
#include "plan/table_facts.h"
#include "policy/settings.h"
#include "sql/value.h"
#include "support/process.h"
#include "target/login.h"
#include "target/session.h"

namespace costfence::engines {

// Pricing failed through no fault of the statement.
struct CheckFailed : std::exception {
  explicit CheckFailed(plan::Advice why) : advice(std::move(why)) {}
  const char* what() const noexcept override { return advice.cause.c_str(); }

  plan::Advice advice;
};

// Only the caller's connection could price the statement, and observe mode leaves that alone.
struct NeedsCaller : std::exception {};

// The application's own connection. The gate keeps this up to date.
struct Caller {
  target::Session& session;
  target::Login login;  // fit for another connection: without the caller's transaction mode
  bool autocommit = true;
  bool observing = false;
  bool in_transaction = false;  // or may be, even if it holds no work
  bool uncommitted_ddl = false;
};

struct Request {
  const Reading& reading;
  std::span<const sql::Value> values;
  std::size_t bound_parameters = 0;
  std::stop_token stop;
};

struct Price {
  plan::Plan plan;
  bool shareable = true;  // false if it was made on the caller's connection
  bool varies = false;    // other values might cost more, whatever the statement's shape
};

// How a statement went on the caller's connection.
struct Outcome {
  bool succeeded = false;
  bool prepared = false;  // or sent with parameters
};

// One for each connection, which calls it under its lock.
class Engine {
 public:
  virtual ~Engine() = default;

  // What these settings lack for this connection, apart from a limit.
  virtual std::optional<std::string> objection(const policy::Settings&) const {
    return std::nullopt;
  }

  // Before the first statement, and after each edit of the policy.
  virtual void adopt(const policy::Settings&) {}

  virtual std::shared_ptr<const Reading> read(std::string text,
                                              const policy::Settings& settings) const = 0;
  // The reading of a batch whose SQL lies in its parameters.
  virtual std::shared_ptr<const Reading> resolve(const Request&, const policy::Settings&) const {
    return nullptr;
  }

  // All but the text and the values that a price depends on; the pointer changes when that does.
  // Null where the price would hold for this connection and this moment only.
  virtual std::shared_ptr<const std::string> context(const Reading&) { return nullptr; }

  // Never runs the statement. Throws sql::Error for the server's own objection to it, and
  // CheckFailed for anything else.
  virtual Price price(const Request& request) = 0;

  // Null if the catalog has not answered within `patience`.
  virtual std::shared_ptr<const plan::TableFacts> facts(const plan::Table&, Seconds /*patience*/,
                                                        const std::stop_token&) {
    return nullptr;
  }

  virtual void ran(const Reading&, Outcome) {}
  // The application changed the current database, or the login's attributes.
  virtual void attributes_changed() {}
  // A pool handed the connection to a new user.
  virtual void reset() {}

  // After `stopped` was cancelled inside a transaction: false unless earlier work is surely intact.
  virtual bool transaction_survived(const Reading& stopped, const std::stop_token& stop) = 0;
  // A way to stop the caller's statement where the driver's own cancel has had no effect. The
  // result is called from another thread, without the lock, and may throw.
  virtual std::function<void()> second_cancel() { return {}; }
};

// Which engine serves the database behind `caller`. Throws target::SetupError.
policy::Engine choose_engine(const Caller& caller, policy::Engine wanted);
// `name` is not `automatic`. Throws sql::Error.
std::unique_ptr<Engine> make_engine(Caller& caller, policy::Engine name);

}  // namespace costfence::engines
