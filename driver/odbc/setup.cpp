#include "odbc/setup.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/text.h"

namespace costfence::odbc {
namespace {

using Setting = std::optional<std::string>;

constexpr std::array own_keys{"CostFencePolicy", "CostFenceTarget", "CostFenceAgent",
                              "CostFenceRun"};

Setting first_of(std::initializer_list<Setting> settings) {
  const auto* const found = std::ranges::find_if(
      settings, [](const Setting& setting) { return setting && !setting->empty(); });
  return found == settings.end() ? std::nullopt : *found;
}

// As the manager chose it: by whichever of DSN and DRIVER comes first.
std::string own_driver(const target::ConnectionString& text, const std::string& dsn) {
  for (const std::string& key : text.keys()) {
    if (same_letters(key, "DRIVER")) return *text.get(key);
    if (same_letters(key, "DSN")) break;
  }
  return first_of({target::dsn_setting(dsn, "Driver"), target::dsn_setting("DEFAULT", "Driver")})
      .value_or("");
}

// An unclosed brace swallows the keys after it, and errors would then quote a password.
void check_braces(const target::ConnectionString& text) {
  for (const char* key : own_keys) {
    const std::string value = text.get(key).value_or("");
    if (value.find('=', value.find(';')) != std::string::npos) {
      throw target::SetupError(fmt::format("{} holds other keys: is a brace left open?", key));
    }
  }
}

void remove_own_keys(target::ConnectionString& text) {
  for (const char* key : own_keys) text.remove(key);
  for (const std::string& key : text.keys()) {
    // A misspelt CostFencePolicy would otherwise mean the default policy.
    if (lower(key).starts_with("costfence")) {
      throw target::SetupError(fmt::format(
          "Unknown connection key {}; use CostFencePolicy, CostFenceTarget, CostFenceAgent or "
          "CostFenceRun",
          key));
    }
  }
}

}  // namespace

Setup read_setup(target::ConnectionString& text, Unguarded unguarded) {
  check_braces(text);
  const std::string dsn = text.get("DSN").value_or("");
  const std::string driver = own_driver(text, dsn);
  // What the operator wrote into the DSN holds against the string.
  const auto fixed = [&](const char* key) {
    return first_of({target::dsn_setting(dsn, key), text.get(key)});
  };
  Setting target = first_of({target::driver_setting(driver, "Target"), fixed("CostFenceTarget")});
  if (!target && unguarded == Unguarded::is_target) {
    if (driver.empty()) {
      throw target::SetupError(
          dsn.empty() ? "The connection string names neither a DSN nor a Driver"
                      : fmt::format("No DSN named '{}' with a Driver is in odbc.ini", dsn));
    }
    target = driver;
  }
  if (!target) {
    throw target::SetupError(
        fmt::format("No target driver: add Target to [{}] in odbcinst.ini, or CostFenceTarget to "
                    "the DSN or the "
                    "connection string",
                    driver));
  }
  Setup setup{
      *target,
      policy::policy_path(target::driver_setting(driver, "PolicyFile")),
      {dsn, first_of({fixed("CostFencePolicy"), environment("COSTFENCE_POLICY")}).value_or("")}};
  setup.driver = driver;
  const auto given = [&](const char* key) {
    return first_of({text.get(key), target::dsn_setting(dsn, key)});
  };
  setup.identity = {
      dsn, first_of({given("CostFenceAgent"), environment("COSTFENCE_AGENT")}).value_or(""),
      first_of({given("CostFenceRun"), environment("COSTFENCE_RUN")}).value_or("")};
  // A token or Kerberos login has no name here, so the process's user stands in.
  if (setup.identity.agent.empty()) {
    setup.identity.agent =
        first_of({text.get("UID"), text.get("Username"), text.get("User"), given("UID"),
                  given("Username"), given("User"), environment("USER")})
            .value_or("unknown");
  }
  remove_own_keys(text);
  return setup;
}

const target::Library& load_matching(const std::string& target, target::Widths own) {
  const target::Library& library = target::load(target);
  if (library.widths != own) {
    throw target::SetupError(fmt::format("{} does not fit the target '{}'; use {} for it",
                                         target::library_for(own), target,
                                         target::library_for(library.widths)));
  }
  return library;
}

}  // namespace costfence::odbc
