#include "ledger/store.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>

#include "ledger/redis_store.h"
#include "ledger/sqlite_store.h"
#include "policy/settings.h"
#include "support/process.h"

namespace costfence::ledger {
namespace {

constexpr std::string_view granted_prefix = "granted_";

struct Stores {
  std::mutex mutex;
  std::map<std::string, std::unique_ptr<Store>> by_location;
};

}  // namespace

void Balance::set(std::string_view counter, double value) {
  if (counter == wrap_up_counter) told_to_wrap_up = value != 0;
  const bool is_grant = counter.starts_with(granted_prefix);
  const auto* const name = std::ranges::find(policy::measure_names,
                                             counter.substr(is_grant ? granted_prefix.size() : 0));
  if (name != policy::measure_names.end())
    (is_grant ? granted : spent).at(name - policy::measure_names.begin()) = value;
}

Counters counters_of(const Amounts& spent, const Amounts& granted) {
  Counters counters;
  for (std::size_t i = 0; i < spent.size(); ++i) {
    if (spent[i] != 0) counters.emplace_back(policy::measure_names[i], spent[i]);
    if (granted[i] != 0)
      counters.emplace_back(fmt::format("{}{}", granted_prefix, policy::measure_names[i]),
                            granted[i]);
  }
  return counters;
}

void require_format(double version) {
  if (version != format_version)
    throw Unavailable(fmt::format("it is in format {}, and this release knows format {}", version,
                                  format_version));
}

std::optional<Shortfall> find_shortfall(std::span<const Account> accounts,
                                        std::span<const Balance> balances, const Amounts& wanted) {
  constexpr double rounding = 1e-9;  // so that 0.1 fits three times into 0.3
  const auto left = [&](std::size_t i, std::size_t measure) {
    return accounts[i].limits[measure] + balances[i].granted[measure] - balances[i].spent[measure];
  };
  for (std::size_t i = 0; i < accounts.size(); ++i) {
    for (std::size_t measure = 0; measure < wanted.size(); ++measure) {
      if (left(i, measure) <= rounding || left(i, measure) + rounding < wanted[measure])
        return Shortfall{i, static_cast<Measure>(measure), balances[i]};
    }
  }
  for (std::size_t i = 0; i < accounts.size(); ++i) {
    if (wanted[policy::statements] > 0 && !balances[i].told_to_wrap_up &&
        left(i, policy::statements) <= accounts[i].wrap_up) {
      return Shortfall{i, policy::statements, balances[i], true};
    }
  }
  return std::nullopt;
}

Store& store_at(const std::string& location) {
  auto& stores = process_wide<Stores>();
  const std::lock_guard lock(stores.mutex);
  auto& store = stores.by_location[location];
  if (!store)
    store =
        policy::is_redis_url(location) ? make_redis_store(location) : make_sqlite_store(location);
  return *store;
}

}  // namespace costfence::ledger
