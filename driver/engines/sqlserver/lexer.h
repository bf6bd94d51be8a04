#pragma once

#include <string>
#include <string_view>

#include "sql/tokens.h"

namespace costfence::engines::sqlserver {

struct Lexed {
  sql::Tokens tokens;
  bool unterminated = false;   // a quote, comment or parenthesis never closes
  bool vendor_escape = false;  // --(* looks like a comment, but holds SQL
};

// Reads T-SQL as the server does. `text` must outlive the result.
Lexed lex(std::string_view text);

// Where a driver with a simple scanner, which neither nests comments nor ends them at a lone CR,
// sees parameter markers.
std::vector<std::size_t> marker_offsets_by_simple_scan(std::string_view text);

// Whether the server might split this bare word where we do not, as after a currency sign.
bool is_odd_word(std::string_view word);

// The value of a string token.
std::string string_value(std::string_view token);

}  // namespace costfence::engines::sqlserver
