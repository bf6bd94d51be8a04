// costfence doctor: tests a real set-up, harmlessly.
#pragma once

#include "cli/connection.h"
#include "cli/exit_status.h"

namespace costfence::cli {

struct DoctorOptions {
  ConnectionOptions connection;
  std::string table;  // for BigQuery
  bool json = false;
};

ExitStatus run_doctor(const DoctorOptions& options);

}  // namespace costfence::cli
