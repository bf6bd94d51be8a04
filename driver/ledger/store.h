// Where budgets and approvals are kept. Each operation is atomic, across processes too.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "policy/budget.h"

namespace costfence::ledger {

using policy::Amounts;
using policy::Measure;
using Time = std::chrono::sys_seconds;

inline Time now() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

constexpr int format_version = 1;

// The ledger cannot be used just now. The text says why, and holds no password.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What one budget counts for one agent, run or period.
struct Account {
  std::string key;
  Time expires;  // after which the store forgets it; each change moves this
  Amounts limits = policy::no_limits;
  double wrap_up = 0;
};

struct Balance {
  Amounts spent{};
  Amounts granted{};  // on top of the limits
  bool told_to_wrap_up = false;

  // From a stored counter. One of an unknown name is passed over.
  void set(std::string_view counter, double value);
};

// Stores keep each account as named counters: "cost", "granted_cost" and so on.
using Counters = std::vector<std::pair<std::string, double>>;
constexpr std::string_view wrap_up_counter = "told_to_wrap_up";
// Those that are not zero.
Counters counters_of(const Amounts& spent, const Amounts& granted);
// Throws Unavailable unless this release knows that version of the format.
void require_format(double version);

// Why nothing was reserved.
struct Shortfall {
  std::size_t account;  // its index
  Measure measure;
  Balance balance;
  bool wrap_up = false;  // there is enough, but it is time to say how little
};

class Store {
 public:
  virtual ~Store() = default;

  // Adds `wanted` to what each account has spent, or to none: see find_shortfall(). A wrap-up is
  // noted in its account, so that it comes once.
  virtual std::optional<Shortfall> reserve(std::span<const Account> accounts,
                                           const Amounts& wanted) = 0;
  // Adds to each account, whatever its limits.
  virtual void add(std::span<const Account> accounts, const Amounts& spent,
                   const Amounts& granted) = 0;
  virtual std::vector<std::pair<std::string, Balance>> balances() = 0;
  virtual void remove_account(const std::string& key) = 0;

  // Records are text under a key.
  virtual std::optional<std::string> get(const std::string& key) = 0;
  // Writes `value` only if the record still is `expected`, and returns whether it did.
  virtual bool replace(const std::string& key, const std::optional<std::string>& expected,
                       const std::string& value, Time expires) = 0;
  virtual std::vector<std::pair<std::string, std::string>> records() = 0;
};

// The first account in which a measure is used up, or has no room for what is wanted. Failing
// that, the first whose wrap-up is due. `balances` go with `accounts`.
std::optional<Shortfall> find_shortfall(std::span<const Account> accounts,
                                        std::span<const Balance> balances, const Amounts& wanted);

// The process's store for a policy's `ledger`, for any thread. Nothing is opened until it is used.
// All of its operations throw Unavailable, and try afresh the next time.
Store& store_at(const std::string& location);

}  // namespace costfence::ledger
