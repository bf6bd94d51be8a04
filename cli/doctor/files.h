// What can be told from the ini files, the libraries and the policy, without a server.
#pragma once

#include <optional>

#include "cli/doctor/report.h"
#include "odbc/setup.h"
#include "policy/settings.h"

namespace costfence::cli::doctor {

// False if the real driver cannot be loaded.
bool test_libraries(Report& report, const target::ConnectionString& keys, const odbc::Setup& setup);

// The connection's settings, if they can be read.
std::optional<policy::Settings> test_policy(Report& report, const odbc::Setup& setup);

void test_other_dsns(Report& report, const target::ConnectionString& keys);

}  // namespace costfence::cli::doctor
