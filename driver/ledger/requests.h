// Requests for a person's approval: of one statement, or of more budget.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ledger/store.h"

namespace costfence::ledger {

// Of a denial's reason, which has to fit in a refusal.
constexpr std::size_t max_reason_bytes = 120;

struct Request {
  enum class State : std::uint8_t { pending, approved, denied, used };
  struct TopUp {
    std::string account;  // its key
    Time account_expires;
    Measure measure = policy::statements;
    double amount = 0;  // unless the approver names another
  };

  // What it is for. A repeat has the same subject, to the byte.
  std::string subject;
  std::optional<TopUp> top_up;

  // For the approver.
  std::string dsn;
  std::string entry;     // of the policy
  std::string database;  // the connection's current one
  std::string agent;
  std::string run;
  std::string intent;
  std::string sql;
  std::vector<std::string> values;
  std::optional<double> cost;
  std::string why;  // it was refused

  std::string id;
  State state = State::pending;
  Time created;
  std::chrono::seconds lifetime{0};  // of the request, and then of the decision
  Time expires;
  std::string decided_by;
  std::string reason;             // for a denial
  std::optional<double> seconds;  // the approved statement's time limit

  // Whether this lets its statement run at today's cost, which must not have doubled.
  bool permits(double cost_now) const;
  void start_lifetime();
};

std::string_view name_of(Request::State state);

// Everything throws Unavailable.
class Requests {
 public:
  explicit Requests(Store& store) : store_(store) {}

  // The request on this subject, unless it has expired or been used.
  std::optional<Request> find(const std::string& subject);

  struct Filed {
    Request request;
    bool is_new;
  };
  // Files `wanted`, unless a request on its subject is pending, denied or still permits it. Fills
  // in id and times.
  Filed file(Request wanted);

  // Moves a request on from the state in which it was read. False if someone else came first.
  bool update(const Request& before, const Request& after);

  // Those that have not expired, oldest first.
  std::vector<Request> all();

 private:
  Store& store_;
};

}  // namespace costfence::ledger
