#pragma once

#include <string_view>

#include "sql/tokens.h"

namespace costfence::engines::none {

// Whether a text's only statement does nothing but read the catalog. Such a statement escapes
// max_rows and budgets, and there is no plan to consult, so any doubt means no.
bool is_metadata(const sql::Tokens& tokens, sql::Range statement, std::string_view dbms);

}  // namespace costfence::engines::none
