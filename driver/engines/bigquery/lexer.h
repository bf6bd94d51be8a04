#pragma once

#include <string_view>

#include "sql/tokens.h"

namespace costfence::engines::bigquery {

// Reads GoogleSQL. `text` must outlive the result.
sql::Tokens lex(std::string_view text);

}  // namespace costfence::engines::bigquery
