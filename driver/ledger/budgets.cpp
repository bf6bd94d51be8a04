#include "ledger/budgets.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/text.h"

namespace costfence::ledger {

using Json = nlohmann::json;
using namespace std::chrono_literals;

// A JSON array, so that no name can pass for another.
std::string Holder::key() const {
  const Json parts{entry, agent ? Json(*agent) : Json(), period ? period->count() : 0,
                   period ? Json(start.time_since_epoch().count()) : Json(run)};
  return parts.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::optional<Holder> Holder::from_key(const std::string& key) {
  try {
    const Json parts = Json::parse(key);
    Holder holder{parts.at(0)};
    if (!parts.at(1).is_null()) holder.agent = parts.at(1);
    if (const std::chrono::seconds period(parts.at(2).get<std::int64_t>()); period > 0s) {
      holder.period = period;
      holder.start = Time(std::chrono::seconds(parts.at(3).get<std::int64_t>()));
    } else {
      holder.run = parts.at(3);
    }
    return holder;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

Accounts accounts_for(const policy::Settings& settings, const Identity& identity, Time at) {
  constexpr auto life_of_idle_run = 30 * 24h;
  Accounts all;
  for (const policy::Budget& budget : settings.budgets) {
    if (!budget.period && identity.run.empty()) {
      all.lacks_run = true;
      continue;
    }
    // DSNs that have no entry share an agent's budgets, but not those of the DSN itself.
    Holder holder{lower(settings.entry.empty() && budget.shared ? identity.dsn : settings.entry)};
    if (!budget.shared) holder.agent = identity.agent;
    holder.period = budget.period;
    if (budget.period) {
      holder.start = at - at.time_since_epoch() % *budget.period;
    } else {
      holder.run = identity.run;
    }

    // Budgets with the same period and scope count the same things.
    std::string key = holder.key();
    auto account = std::ranges::find(all.accounts, key, &Account::key);
    if (account == all.accounts.end()) {
      // The margin allows for clocks that differ between machines.
      const Time expires =
          budget.period ? holder.start + *budget.period + 1h : at + life_of_idle_run;
      account = all.accounts.insert(account, {std::move(key), expires});
      all.holders.push_back(std::move(holder));
    }
    for (std::size_t i = 0; i < budget.limits.size(); ++i)
      account->limits[i] = std::min(account->limits[i], budget.limits[i]);
    account->wrap_up = std::max(account->wrap_up, budget.wrap_up);
  }
  return all;
}

}  // namespace costfence::ledger
