#include "cli/install/twins.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace costfence::cli {
namespace {

namespace fs = std::filesystem;

bool is_named(const std::string& library, std::string_view part) {
  return lower(fs::path(library).filename().string()).find(part) != std::string::npos;
}

policy::Engine engine_for(const std::string& library) {
  if (is_named(library, "bigquery") || is_named(library, "odbc_bq"))
    return policy::Engine::bigquery;
  const bool priced = is_named(library, "msodbcsql") || is_named(library, "tdsodbc") ||
                      is_named(library, "psqlodbc");
  return priced ? policy::Engine::automatic : policy::Engine::none;
}

std::vector<IniSection> all_drivers(Site& site) {
  std::vector<IniSection> drivers;
  for (const IniFile* file : site.driver_files()) {
    for (IniSection& section : file->sections()) {
      if (section.get("Driver").empty() && section.get("Driver64").empty()) continue;
      drivers.push_back(std::move(section));
    }
  }
  return drivers;
}

// Their names differ in the version alone.
std::string newest_of_microsoft(const std::vector<IniSection>& drivers) {
  std::string newest;
  for (const IniSection& driver : drivers) {
    if (is_named(driver.get("Driver"), "msodbcsql")) newest = std::max(newest, driver.name);
  }
  return newest;
}

std::string usual_name(Site& site, const std::string& driver, bool is_first_choice) {
  for (const IniSection& twin : site.drivers().sections()) {
    if (is_twin(twin) && same_letters(twin.get("Target"), driver)) return twin.name;
  }
  std::string name = "CostFence";
  if (!is_first_choice || site.drivers().find(name)) {
    name += ' ' + (driver.starts_with('/') ? fs::path(driver).stem().string() : driver);
  }
  // The system's section would hide the user's.
  return site.options.user && site.driver_files().front()->find(name) ? name + " user" : name;
}

// Throws target::SetupError if this one driver cannot have this twin.
Twin add_twin(Site& site, const std::string& driver, const std::string& name) {
  const target::Library& library = target::load(driver);
  Twin twin{name, engine_for(library.path)};
  const std::string ours = own_library(library.widths);
  const std::string policy =
      fs::absolute(site.options.policy.empty()
                       ? environment("COSTFENCE_POLICY_FILE").value_or(site.places.policy)
                       : site.options.policy);
  const std::string what = fmt::format(
      "driver [{}] in {}, in front of {}{}", name, site.drivers().path().string(), driver,
      twin.engine != policy::Engine::none ? "" : " (not priced: its entries need engine: none)");
  // The system's file comes first, so what is in a user's cannot stand in its way.
  const auto present =
      find_section(site.options.user ? site.driver_files() : std::vector{&site.drivers()}, name);
  if (!present) {
    IniSection section{name,
                       {{"Description", "CostFence in front of " + driver},
                        {"Driver", ours},
                        {"Target", driver},
                        {"PolicyFile", policy}}};
    // unixODBC reads these from the twin's section alone.
    for (const char* key : {"Threading", "CPTimeout", "CPTimeToLive", "CPProbe"}) {
      if (auto value = target::driver_setting(driver, key)) section.keys.push_back({key, *value});
    }
    section.keys.push_back(site.signature());
    site.drivers().add(section);
    site.report("Added", what);
    return twin;
  }
  if (present->file != &site.drivers() || !is_twin(*present) ||
      !same_letters(present->get("Target"), driver)) {
    throw target::SetupError(fmt::format("[{}] in {} is another driver; choose a name with --name",
                                         name, present->file->path().string()));
  }
  const std::string before = site.drivers().text();
  if (site.owns(*present)) {
    site.drivers().set(name, "Driver", ours);
    if (!site.options.policy.empty()) site.drivers().set(name, "PolicyFile", policy);
  }
  site.report(site.drivers().text() == before ? "Kept" : "Updated", what);
  return twin;
}

}  // namespace

bool is_twin(const IniSection& driver) { return is_named(driver.get("Driver"), "libcostfence"); }

Twin add_twins(Site& site, const std::string& wanted) {
  const std::vector<IniSection> drivers = all_drivers(site);
  const std::string microsoft = newest_of_microsoft(drivers);
  const auto name_for = [&](const std::string& driver) {
    return usual_name(site, driver, same_letters(driver, microsoft));
  };
  const std::string& name = site.options.name;
  const std::string first = wanted.empty() && !name.empty() ? microsoft : wanted;
  if (first.empty() && !name.empty()) {
    throw std::runtime_error("Microsoft's driver is not installed; give --name a --driver");
  }
  Twin twin;
  if (!first.empty()) twin = add_twin(site, first, name.empty() ? name_for(first) : name);
  if (!site.options.driver.empty()) return twin;

  bool any = !first.empty();
  for (const IniSection& driver : drivers) {
    if (is_twin(driver) || same_letters(driver.name, first)) continue;
    // Other users could not reach a driver that only this one has registered.
    if (!site.options.user && !site.drivers().find(driver.name)) continue;
    try {
      add_twin(site, driver.name, name_for(driver.name));
      any = true;
    } catch (const target::SetupError& error) {
      site.report("Skipped", fmt::format("{}: {}", driver.name, error.what()), Style::warning);
    }
  }
  if (!any) {
    site.finish();
    throw std::runtime_error(fmt::format("no ODBC driver in {} can be guarded; install one first",
                                         system_places().drivers.string()));
  }
  return twin;
}

}  // namespace costfence::cli
