#pragma once

#include <string>

#include "plan/names.h"

namespace costfence::engines::postgresql {

// The query that engines/catalog.h asks for. Only the names in it vary, and they are literals.
std::string catalog_query(const plan::Table& table);

}  // namespace costfence::engines::postgresql
