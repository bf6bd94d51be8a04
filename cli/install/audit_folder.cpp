#include "cli/install/audit_folder.h"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

#include "cli/install/text_file.h"

namespace costfence::cli {
namespace {

namespace fs = std::filesystem;

// Rotation renames the log, so the folder must be writable too.
bool can_write(const fs::path& log) {
  return access(log.parent_path().c_str(), W_OK | X_OK) == 0 &&
         (access(log.c_str(), R_OK | W_OK) == 0 || errno == ENOENT);
}

// Only the kernel knows all that has a say: parents, groups, access lists.
bool can_write_as(const Account& account, const fs::path& log) {
  if (account.user == getuid()) return can_write(log);
  const pid_t child = fork();
  if (child == 0) {
    const bool became = initgroups(account.name.c_str(), account.group) == 0 &&
                        setgid(account.group) == 0 && setuid(account.user) == 0;
    _exit(became && can_write(log) ? 0 : 1);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

Account find_account(const std::string& name) {
  const passwd* const found = name.empty() ? getpwuid(getuid()) : getpwnam(name.c_str());
  if (found == nullptr && name.empty()) return {std::to_string(getuid()), getuid(), getgid()};
  if (found == nullptr) throw std::runtime_error(fmt::format("there is no user '{}'", name));
  if (found->pw_uid != getuid() && getuid() != 0) {
    throw std::runtime_error(fmt::format("only root can make an audit log for '{}'", name));
  }
  return {found->pw_name, found->pw_uid, found->pw_gid};
}

void prepare_audit_folder(const fs::path& log, const Account& account) {
  const fs::path folder = log.parent_path();
  const bool is_new = !fs::exists(folder);
  if (is_new) {
    make_folders(folder);
    if (chmod(folder.c_str(), S_IRWXU | S_IRGRP | S_IXGRP) != 0 ||
        (account.user != getuid() && chown(folder.c_str(), account.user, account.group) != 0)) {
      throw std::system_error(errno, std::generic_category(), folder.string());
    }
  }
  if (!fs::is_directory(log) && can_write_as(account, log)) return;
  if (is_new) fs::remove(folder);
  throw std::runtime_error(
      fmt::format("the user {} cannot write {}; name another file with --audit, or the "
                  "application's user with --app-user",
                  account.name, log.string()));
}

}  // namespace costfence::cli
