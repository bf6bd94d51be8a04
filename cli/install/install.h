// costfence install: guarded twins of the drivers, and a guarded copy of a DSN.
#pragma once

#include <string>

#include "cli/exit_status.h"

namespace costfence::cli {

struct InstallOptions {
  std::string dsn;
  std::string copy_name;  // by default, the DSN's with "_guarded"
  std::string driver;
  std::string name;  // of the twin
  std::string policy;
  std::string audit;
  std::string app_user;
  bool user = false;
  bool dry_run = false;
  bool remove = false;
};

ExitStatus install(const InstallOptions& options);

}  // namespace costfence::cli
