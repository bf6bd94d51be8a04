#pragma once

#include <string>

#include "plan/plan.h"

namespace costfence::engines::sqlserver {

// The query that engines/catalog.h asks for. Only the names in it vary, and they are quoted.
std::string catalog_query(const plan::Table& table);

}  // namespace costfence::engines::sqlserver
