// An audit log that cannot be written fails every connect, so its folder is tried first.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

namespace costfence::cli {

struct Account {
  std::string name;
  uid_t user;
  gid_t group;
};

// With an empty name, this process's.
Account find_account(const std::string& name);

// Gives a new folder to the account; one that exists keeps its owner. Throws unless a process of
// that account can then write the log.
void prepare_audit_folder(const std::filesystem::path& log, const Account& account);

}  // namespace costfence::cli
