#include "cli/install/places.h"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <array>

#include "support/text.h"

// What `odbcinst -j` prints. They know the folder that unixODBC was built with, and its variables.
extern "C" {
char* odbcinst_system_file_path(char* buffer);
char* odbcinst_system_file_name(char* buffer);
}

namespace costfence::cli {

namespace fs = std::filesystem;

Places system_places() {
  std::array<char, FILENAME_MAX + 1> buffer{};
  // Joined as unixODBC joins them: even an absolute ODBCINSTINI lies under the folder.
  const std::string folder = std::string(odbcinst_system_file_path(buffer.data())) + '/';
  const auto inside = [&](const char* name) { return fs::absolute(folder + name); };
  Places places{inside(odbcinst_system_file_name(buffer.data())), inside("odbc.ini"),
                "/etc/costfence/policy.yaml", "/var/log/costfence/audit.jsonl"};
  // A set-up that keeps out of /etc stays out of it.
  if (environment("ODBCSYSINI") && fs::weakly_canonical(inside("odbc.ini")) != "/etc/odbc.ini") {
    places.policy = inside("costfence/policy.yaml");
    places.audit = inside("costfence/log/audit.jsonl");
  }
  return places;
}

Places user_places() {
  // unixODBC finds .odbcinst.ini by HOME, but .odbc.ini by the user's account.
  const passwd* const account = getpwuid(getuid());
  const fs::path account_home = account != nullptr ? account->pw_dir : "/home";
  const fs::path home = fs::absolute(environment("HOME").value_or(account_home));
  return {home / ".odbcinst.ini",
          fs::absolute(environment("ODBCINI").value_or(account_home / ".odbc.ini")),
          home / ".config/costfence/policy.yaml", home / ".local/state/costfence/audit.jsonl"};
}

fs::path own_library(target::Widths widths) {
  const fs::path folder = fs::canonical("/proc/self/exe").parent_path();
  const auto under = [&](const char* relative) {
    return (folder / relative / target::library_for(widths)).lexically_normal();
  };
  for (const char* relative : {COSTFENCE_LIBRARIES_FROM_COMMAND, "../odbc"}) {
    if (fs::exists(under(relative))) return under(relative);
  }
  throw std::runtime_error(fmt::format("{} is missing; keep the command and its libraries together",
                                       under(COSTFENCE_LIBRARIES_FROM_COMMAND).string()));
}

}  // namespace costfence::cli
