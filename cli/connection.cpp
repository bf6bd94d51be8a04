#include "cli/connection.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace costfence::cli {
namespace {

// Errors quote drivers, DSNs, servers and users, and would quote the password with them.
void refuse_stray_password(const target::ConnectionString& keys) {
  for (const std::string& key : keys.keys()) {
    const std::string name = lower(key);
    if (name == "pwd" || name == "password" || name == "pqopt") continue;
    std::string value = lower(keys.get(key).value_or(""));
    std::erase(value, ' ');
    if (value.find("pwd=") != std::string::npos || value.find("password=") != std::string::npos) {
      throw target::SetupError(
          fmt::format("{} holds a password: is a brace left open, or a semicolon missing?", key));
    }
  }
}

}  // namespace

std::string usual_policy_file() {
  std::string twin = "CostFence";
  // Only the twin of Microsoft's driver has that name.
  if (!target::driver_setting(twin, "Driver") && !target::driver_setting(twin, "PolicyFile")) {
    const std::vector<std::string> dsns = target::dsn_names();
    const auto guarded = std::ranges::find_if(dsns, is_guarded);
    if (guarded != dsns.end()) twin = target::dsn_setting(*guarded, "Driver").value_or(twin);
  }
  return policy::policy_path(target::driver_setting(twin, "PolicyFile"));
}

bool is_guarded(const std::string& dsn) {
  return target::is_costfence(target::dsn_setting(dsn, "Driver").value_or(""));
}

target::ConnectionString connection_keys(const ConnectionOptions& options) {
  target::ConnectionString keys(options.connect);
  refuse_stray_password(keys);
  if (!options.dsn.empty()) keys.set("DSN", options.dsn);
  if (!options.user.empty()) keys.set("UID", options.user);
  if (const auto password = environment("COSTFENCE_PASSWORD"); password && !keys.get("PWD")) {
    keys.set("PWD", *password);
  }
  return keys;
}

Destination find_destination(const ConnectionOptions& options) {
  target::ConnectionString keys = connection_keys(options);
  odbc::Setup setup = odbc::read_setup(keys, odbc::Unguarded::is_target);
  const target::Library& library = target::load(setup.target);
  return {std::move(setup), {&library, library.widths != target::Widths::ansi, keys.text()}};
}

}  // namespace costfence::cli
