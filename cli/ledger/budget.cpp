#include "cli/ledger/budget.h"

#include <algorithm>
#include <map>
#include <set>

#include "cli/json.h"
#include "cli/ledger/entries.h"
#include "cli/ledger/utc.h"
#include "cli/terminal.h"
#include "gate/units.h"
#include "ledger/budgets.h"

namespace costfence::cli {
namespace {

// An account that a budget of today's policy counts in.
struct Standing {
  std::string location;  // of its ledger
  ledger::Account account;
  ledger::Holder holder;
  ledger::Balance balance;
  const policy::Settings* settings = nullptr;  // in the entries that it was found from
};

// Those that the options' agent and run draw on, shared ones included.
std::vector<Standing> standings(const std::vector<Entry>& entries, const BudgetOptions& options) {
  std::map<std::string, std::map<std::string, ledger::Balance>> unclaimed;  // by ledger and key
  std::vector<Standing> found;
  for (const auto& [settings, dsn] : entries) {
    if (settings.budgets.empty() || !ledger_exists(settings)) continue;
    if (!unclaimed.contains(settings.ledger)) {
      const auto all = ledger::store_at(settings.ledger).balances();
      unclaimed[settings.ledger].insert(all.begin(), all.end());
    }
    std::set<std::string> claimed;
    for (const auto& [key, balance] : unclaimed[settings.ledger]) {
      const auto holder = ledger::Holder::from_key(key);
      if (!holder) continue;
      if (!options.agent.empty() && holder->agent && holder->agent != options.agent) continue;
      if (!options.run.empty() && !holder->period && holder->run != options.run) continue;
      const ledger::Accounts current = ledger::accounts_for(
          settings, {dsn, holder->agent.value_or(""), holder->run}, ledger::now());
      const auto account = std::ranges::find(current.accounts, key, &ledger::Account::key);
      if (account == current.accounts.end()) continue;
      found.push_back({settings.ledger, *account, *holder, balance, &settings});
      claimed.insert(key);
    }
    for (const std::string& key : claimed) unclaimed[settings.ledger].erase(key);
  }
  return found;
}

std::string title_of(const ledger::Holder& holder) {
  return printable(fmt::format("{}, {}, {}", holder.entry.empty() ? "defaults" : holder.entry,
                               holder.agent ? "agent " + *holder.agent : "all agents",
                               holder.period
                                   ? fmt::format("{} until {}", policy::show_period(holder.period),
                                                 utc(holder.start + *holder.period))
                                   : "run " + holder.run));
}

Json as_json(const Standing& standing) {
  const auto& [location, account, holder, balance, settings] = standing;
  Json json{{"entry", or_null(holder.entry)},
            {"agent", or_null(holder.agent)},
            {"per", policy::show_period(holder.period)},
            {"run", or_null(holder.run)},
            {"resets", holder.period ? Json(utc(holder.start + *holder.period)) : Json()}};
  for (std::size_t i = 0; i < account.limits.size(); ++i) {
    if (account.limits[i] == policy::unlimited) continue;
    json[std::string(policy::measure_names.at(i))] = {
        {"spent", balance.spent[i]},
        {"limit", account.limits[i]},
        {"granted", balance.granted[i]},
        {"left", std::max(0.0, account.limits[i] + balance.granted[i] - balance.spent[i])}};
  }
  return json;
}

void print_as_json(const std::vector<Standing>& all) {
  Json budgets = Json::array();
  for (const Standing& standing : all) budgets.push_back(as_json(standing));
  print_json({{"budgets", std::move(budgets)}});
}

void print_standing(const Standing& standing, const Terminal& terminal) {
  const auto& [location, account, holder, balance, settings] = standing;
  fmt::print("{}\n", terminal.paint(Style::strong, title_of(holder)));
  for (std::size_t i = 0; i < account.limits.size(); ++i) {
    if (account.limits[i] == policy::unlimited) continue;
    const double granted = balance.granted[i];
    const double limit = account.limits[i] + granted;
    const auto measure = static_cast<policy::Measure>(i);
    const auto shown = [&](double amount) {
      return gate::describe_amount(measure, amount, *standing.settings);
    };
    const double spent = balance.spent[i];
    fmt::print("  {:<10}  {} of {}{}{}\n", policy::measure_names.at(i), shown(spent), shown(limit),
               granted > 0 ? fmt::format(" ({} by approval)", shown(granted)) : "",
               terminal.paint(Style::bad, spent >= limit ? "  spent" : ""));
  }
}

}  // namespace

ExitStatus charge_budget(const BudgetOptions& options) {
  const std::vector<Entry> entries = entries_with_ledger(options.dsn);
  std::vector<Standing> due;
  for (const auto& [settings, dsn] : entries) {
    for (const policy::Budget& budget : settings.budgets) {
      if (budget.limits[policy::tokens] != policy::unlimited && !budget.period &&
          options.run.empty())
        throw std::runtime_error("tokens are budgeted for each run: give --run");
    }
    const ledger::Accounts own =
        ledger::accounts_for(settings, {dsn, options.agent, options.run}, ledger::now());
    for (std::size_t i = 0; i < own.accounts.size(); ++i) {
      Standing standing{settings.ledger, own.accounts[i], own.holders[i]};
      const auto is_same = [&](const Standing& other) {
        return other.location == standing.location && other.account.key == standing.account.key;
      };
      if (standing.account.limits[policy::tokens] != policy::unlimited &&
          std::ranges::none_of(due, is_same))
        due.push_back(std::move(standing));
    }
  }
  if (due.empty()) throw std::runtime_error("no budget limits tokens, so nothing was charged");

  ledger::Amounts spent{};
  spent[policy::tokens] = options.tokens;
  std::map<std::string, std::vector<ledger::Account>> by_ledger;
  for (const Standing& standing : due) by_ledger[standing.location].push_back(standing.account);
  for (const auto& [location, accounts] : by_ledger) {
    ledger::Store& store = ledger::store_at(location);
    store.add(accounts, spent, {});
    if (!options.json) continue;
    for (const auto& [key, balance] : store.balances()) {
      for (Standing& standing : due) {
        if (standing.location == location && standing.account.key == key)
          standing.balance = balance;
      }
    }
  }
  if (options.json) print_as_json(due);
  return ExitStatus::fine;
}

ExitStatus show_budgets(const BudgetOptions& options) {
  const std::vector<Entry> entries = entries_with_ledger(options.dsn);
  const std::vector<Standing> all = standings(entries, options);
  if (options.json) {
    print_as_json(all);
    return ExitStatus::fine;
  }
  const Terminal terminal;
  for (const Standing& standing : all) print_standing(standing, terminal);
  if (all.empty()) fmt::print("Nothing has been spent.\n");
  return ExitStatus::fine;
}

ExitStatus reset_budgets(const BudgetOptions& options) {
  const std::vector<Entry> entries = entries_with_ledger(options.dsn);
  std::vector<Standing> all = standings(entries, options);
  // What an agent shares with others, or a run with other runs, is not its own to have reset.
  std::erase_if(all, [&](const Standing& standing) {
    return (!options.agent.empty() && !standing.holder.agent) ||
           (!options.run.empty() && standing.holder.period);
  });
  for (const Standing& standing : all) {
    ledger::store_at(standing.location).remove_account(standing.account.key);
    if (!options.json) fmt::print("Reset {}\n", title_of(standing.holder));
  }
  if (options.json) print_as_json(all);
  if (!all.empty()) return ExitStatus::fine;
  print_error("nothing matches, so nothing was reset; costfence budget show lists what is spent");
  return ExitStatus::refused_or_failed;
}

}  // namespace costfence::cli
