// A statement as the audit log, and anyone whom it is forwarded to, may see it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "sql/tokens.h"

namespace costfence::audit {

constexpr std::size_t max_sql_bytes = 16384;
constexpr std::size_t max_intent_bytes = 200;

struct Masked {
  std::string sql;          // on one line, without comments, with ? for each literal
  std::string fingerprint;  // the same for statements that differ only in values, case and layout
};

// Where the dialect is not known, all that might be a literal in any is masked.
Masked mask(const sql::Tokens& tokens, bool dialect_known);

// From a comment before the first token, such as /* intent: weekly revenue */. May be empty.
std::string intent_of(const sql::Tokens& tokens);

}  // namespace costfence::audit
