#include "cli/ledger/entries.h"

#include <fmt/core.h>

#include <filesystem>

#include "cli/connection.h"
#include "cli/terminal.h"
#include "policy/live_settings.h"

namespace costfence::cli {
namespace {

Entry entry_named(const std::string& name) {
  if (!target::dsn_setting(name, "Driver"))
    return {*policy::LiveSettings(usual_policy_file(), {.entry = name}).current()};
  target::ConnectionString keys = connection_keys({.dsn = name});
  const odbc::Setup setup = odbc::read_setup(keys, odbc::Unguarded::is_target);
  return {*policy::LiveSettings(setup.policy_file, setup.selector).current(), name};
}

std::vector<Entry> all_entries() {
  std::vector<Entry> entries;
  for (const std::string& dsn : target::dsn_names()) {
    if (!is_guarded(dsn)) continue;
    try {
      entries.push_back(entry_named(dsn));
    } catch (const std::runtime_error& error) {
      print_error(fmt::format("passing over the DSN {}: {}", dsn, error.what()));
    }
  }
  if (const std::string file = usual_policy_file();
      entries.empty() || std::filesystem::exists(file)) {
    const policy::LiveSettings live(file, {});
    for (const policy::Settings& settings : live.policy().entries) entries.push_back({settings});
    entries.push_back({live.policy().defaults});
  }
  return entries;
}

}  // namespace

std::vector<Entry> entries_with_ledger(const std::string& dsn) {
  std::vector<Entry> entries = dsn.empty() ? all_entries() : std::vector{entry_named(dsn)};
  std::erase_if(entries, [](const Entry& entry) { return entry.settings.ledger.empty(); });
  if (entries.empty()) {
    throw std::runtime_error(
        fmt::format("the policy{}{} names no ledger, so there are no budgets or approvals",
                    dsn.empty() ? "" : " for ", dsn));
  }
  // These commands do not connect, so the kind of limit has to tell what `auto` is.
  for (auto& [settings, name] : entries) {
    if (settings.engine == policy::Engine::automatic &&
        (settings.max_scan || settings.max_dollars) &&
        (!settings.max_cost || settings.max_cost_from_defaults))
      settings.engine = policy::Engine::bigquery;
  }
  return entries;
}

bool ledger_exists(const policy::Settings& settings) {
  return policy::is_redis_url(settings.ledger) || std::filesystem::exists(settings.ledger);
}

}  // namespace costfence::cli
