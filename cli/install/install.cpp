#include "cli/install/install.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "cli/install/audit_folder.h"
#include "cli/install/starter_policy.h"
#include "cli/install/twins.h"
#include "policy/policy.h"
#include "support/text.h"

namespace costfence::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_dsn = 32;  // SQL_MAX_DSN_LENGTH
constexpr const char* original_key = "CopyOf";

void check_name(const std::string& name) {
  if (name.find_first_of("[]{};=") != std::string::npos || printable(name) != name ||
      trim(name) != name) {
    throw std::runtime_error(fmt::format(
        "'{}' cannot be a name: leave out []{{}};=, control characters and outer spaces", name));
  }
}

bool everyone_reads(const IniFile& file) {
  return fs::exists(file.path()) &&
         (fs::status(file.path()).permissions() & fs::perms::others_read) != fs::perms::none;
}

FoundSection find_original(Site& site) {
  const std::vector<IniFile*> files = site.dsn_files();
  const auto dsn = find_section(files, site.options.dsn);
  if (!dsn || dsn->get("Driver").empty()) {
    throw std::runtime_error(fmt::format("no DSN named '{}' with a Driver is in {} or {}",
                                         site.options.dsn, files[0]->path().string(),
                                         files[1]->path().string()));
  }
  if (is_twin(*dsn) || target::driver_setting(dsn->get("Driver"), "Target")) {
    throw std::runtime_error(fmt::format("the DSN '{}' is guarded already", dsn->name));
  }
  return *dsn;
}

IniSection add_copy(Site& site, const FoundSection& original, const Twin& twin) {
  const std::string& chosen = site.options.copy_name;
  IniSection copy{chosen.empty() ? original.name + "_guarded" : chosen, {{"Driver", twin.name}}};
  if (copy.name.size() > longest_dsn) {
    throw std::runtime_error(fmt::format("'{}' is over a DSN's {} bytes; choose a name with --as",
                                         copy.name, longest_dsn));
  }
  if (const auto present = find_section(site.dsn_files(), copy.name)) {
    const std::string what =
        fmt::format("DSN [{}] in {}", copy.name, present->file->path().string());
    if (!site.owns(*present) || !same_letters(present->get(original_key), original.name)) {
      throw std::runtime_error(what + " exists already; choose another name with --as");
    }
    const auto driver = find_section(site.driver_files(), present->get("Driver"));
    if (!driver || !is_twin(*driver)) {
      throw std::runtime_error(what + " has been changed and is not guarded; --remove it first");
    }
    site.report("Kept", what);
    return *present;
  }
  for (const IniKey& key : original.keys) {
    if (!same_letters(key.name, "Driver")) copy.keys.push_back(key);
  }
  copy.keys.push_back({original_key, original.name});
  copy.keys.push_back(site.signature());
  // Beside the original, so that a password in it gains no readers.
  IniFile& file = site.options.user ? site.ini(site.places.dsns) : *original.file;
  if (everyone_reads(file) && !everyone_reads(*original.file)) {
    throw std::runtime_error(fmt::format("everyone could read this private DSN in {}; chmod 600 it",
                                         file.path().string()));
  }
  file.add(copy);
  site.report("Added", fmt::format("DSN [{}] in {}, a guarded copy of [{}]", copy.name,
                                   file.path().string(), original.name));
  return copy;
}

void add_audit_log(Site& site, const std::string& log) {
  std::string user = site.options.app_user;
  if (user.empty() && getuid() == 0 && !site.options.user) {
    user = environment("SUDO_USER").value_or("");
  }
  const Account account = find_account(user);
  if (!site.options.dry_run) prepare_audit_folder(log, account);
  site.report("Audit", fmt::format("{0}, for the user {1}. An application that runs as another "
                                   "cannot connect until it owns {2} (chown -R)",
                                   log, account.name, fs::path(log).parent_path().string()));
}

void print_next_steps(const StarterEntry& entry, const TextFile& policy) {
  fmt::print("\n{}", Terminal().paragraph(
                         "",
                         fmt::format("NOT ENFORCING YET: {} is in observe mode. It records every "
                                     "statement and refuses none.",
                                     entry.dsn),
                         Style::warning));
  const bool priced = entry.engine != policy::Engine::none;
  const char* const limit =
      entry.engine == policy::Engine::bigquery ? "max_scan or max_dollars" : "max_cost";
  const std::string calibrate = "After some real use: costfence calibrate " + entry.audit;
  fmt::print(
      "  1. Point the application at DSN={}\n  2. {}\n  3. In {}, set {} and mode: enforce\n",
      printable(entry.dsn),
      priced ? printable(calibrate) : "This driver has no prices, only time limits",
      printable(policy.path().string()), priced ? limit : "max_seconds");
}

ExitStatus guard_dsn(Site& site) {
  const FoundSection original = find_original(site);
  const Twin twin = add_twins(site, original.get("Driver"));
  const IniSection copy = add_copy(site, original, twin);
  const std::string& audit = site.options.audit;
  StarterEntry entry{copy.name, audit.empty() ? site.places.audit : fs::absolute(audit),
                     twin.engine};
  if (same_letters(audit, "stderr")) entry.audit = "stderr";
  // The driver would expand a variable, and look for the log in a folder that was never made.
  if (!is_utf8(entry.audit) || entry.audit.find("${") != std::string::npos) {
    throw std::runtime_error(fmt::format(
        "a policy cannot name {}; give --audit a path in UTF-8, without ${{", entry.audit));
  }
  TextFile& policy = site.policy_of(copy.get("Driver"));

  std::optional<EntryState> state;
  try {
    state = add_entry(policy, entry);
    site.report(state == EntryState::added ? "Added" : "Kept",
                fmt::format("entry {} in {}", entry.dsn, policy.path().string()));
  } catch (const policy::Error& error) {
    site.report("Skipped", error.what(), Style::warning);
  }
  if (state.value_or(EntryState::added) == EntryState::added && entry.audit != "stderr") {
    add_audit_log(site, entry.audit);
  }
  site.finish();
  if (!state) {
    fmt::print("\nThe policy is unchanged. Before you use {}, add this to it:\n\ndsns:\n{}\n",
               printable(entry.dsn), fmt::join(entry.lines("  "), "\n"));
    return ExitStatus::refused_or_failed;
  }
  if (state != EntryState::enforces) print_next_steps(entry, policy);
  return ExitStatus::fine;
}

void remove_copies(Site& site) {
  const InstallOptions& options = site.options;
  bool any = false;
  for (IniFile* file : site.dsn_files()) {
    for (const IniSection& dsn : file->sections()) {
      const bool chosen = options.dsn.empty() || same_letters(dsn.name, options.dsn) ||
                          same_letters(dsn.get(original_key), options.dsn);
      if (!chosen || !site.owns(dsn)) continue;
      any = true;
      file->remove(dsn.name);
      site.report("Removed", fmt::format("DSN [{}] from {}", dsn.name, file->path().string()));
      TextFile& policy = site.policy_of(dsn.get("Driver"));
      const std::string path = policy.path();
      if (remove_entry(policy, dsn.name)) {
        site.report("Removed", fmt::format("entry {} from {}", dsn.name, path));
      } else {
        site.report("Kept", fmt::format("{}, which has been edited", path));
      }
    }
  }
  if (any || options.dsn.empty()) return;
  site.report("Skipped",
              fmt::format("{}: `{}` has made no such copy", options.dsn, site.signature().value),
              Style::warning);
}

std::optional<std::string> dsn_that_uses(Site& site, const std::string& driver) {
  for (const IniFile* file : site.dsn_files()) {
    for (const IniSection& dsn : file->sections()) {
      if (same_letters(dsn.get("Driver"), driver)) return dsn.name;
    }
  }
  return std::nullopt;
}

ExitStatus uninstall(Site& site) {
  remove_copies(site);
  ExitStatus status = ExitStatus::fine;
  for (const IniSection& twin : site.drivers().sections()) {
    if (!site.options.dsn.empty() || !site.owns(twin)) continue;
    const std::string what = fmt::format("driver [{}]", twin.name);
    if (const auto dsn = dsn_that_uses(site, twin.name)) {
      site.report("Kept", fmt::format("{}, which the DSN [{}] uses", what, *dsn), Style::warning);
      status = ExitStatus::refused_or_failed;
    } else {
      site.drivers().remove(twin.name);
      site.report("Removed", fmt::format("{} from {}", what, site.drivers().path().string()));
    }
  }
  site.report("Kept", "audit logs, and all that this command did not add");
  site.finish();
  return status;
}

}  // namespace

ExitStatus install(const InstallOptions& options) try {
  check_name(options.name);
  check_name(options.copy_name);
  Site site(options);
  if (options.remove) return uninstall(site);
  if (!options.dsn.empty()) return guard_dsn(site);
  add_twins(site, options.driver);
  site.finish();
  fmt::print("\nNo DSN has been changed. To guard one: costfence install {}--dsn NAME\n",
             options.user ? "--user " : "");
  return ExitStatus::fine;
} catch (const std::system_error& error) {
  if (options.user || error.code() != std::errc::permission_denied) throw;
  throw std::runtime_error(fmt::format("{}; use sudo, or --user", error.what()));
}

}  // namespace costfence::cli
