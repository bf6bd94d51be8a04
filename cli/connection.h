// Reaches a database, and finds its policy, as the driver would.
#pragma once

#include <string>

#include "odbc/setup.h"
#include "target/login.h"

namespace costfence::cli {

struct ConnectionOptions {
  std::string dsn;  // this or `connect`
  std::string connect;
  std::string user;
};

struct Destination {
  odbc::Setup setup;
  target::Login login;
};

// Where no DSN is named: the policy file of the twin `CostFence`, else of the first guarded DSN's.
std::string usual_policy_file();

bool is_guarded(const std::string& dsn);

// With $COSTFENCE_PASSWORD among them.
target::ConnectionString connection_keys(const ConnectionOptions& options);

// Loads the real driver, but does not connect. Throws target::SetupError.
Destination find_destination(const ConnectionOptions& options);

}  // namespace costfence::cli
