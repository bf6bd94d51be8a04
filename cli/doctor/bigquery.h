// Tests of a BigQuery project. They send only dry runs and tables.get, so nothing is billed.
#pragma once

#include <string>

#include "cli/doctor/report.h"
#include "policy/settings.h"
#include "target/login.h"

namespace costfence::cli::doctor {

// `table` is [[project.]dataset.]table, or empty.
void test_bigquery(Report& report, const target::Login& login, const policy::Settings& settings,
                   const std::string& table);

}  // namespace costfence::cli::doctor
