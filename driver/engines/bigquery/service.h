#pragma once

#include "engines/bigquery/api.h"
#include "policy/bigquery.h"
#include "target/login.h"

namespace costfence::engines::bigquery {

// The policy's settings, and for the rest the keys of Google's and Simba's drivers, so that a dry
// run sees what the query will see. `catalog` is one that the application has switched to, if any.
Service find_service(const policy::BigQuery& settings, const target::Login& login,
                     const std::string& catalog);

}  // namespace costfence::engines::bigquery
