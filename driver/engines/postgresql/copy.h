// The copy of a query that EXPLAIN is given. It never holds a semicolon, not even in a string, so
// it cannot start a second statement whatever our lexer makes of it.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "sql/tokens.h"
#include "sql/value.h"

namespace costfence::engines::postgresql {

// A literal without a type, as psqlODBC's parameters are. It holds no quote, semicolon or marker,
// and reads the same whether or not standard_conforming_strings is on.
std::string literal(std::string_view text);

struct Copy {
  std::string text;
  std::size_t variables = 0;  // $1 and so on, for values that were not written in
};

// `values` are those of the markers in `query`. Without `inline_values`, all become variables.
Copy copy_query(const sql::Tokens& tokens, sql::Range query, std::span<const sql::Value> values,
                bool inline_values);

}  // namespace costfence::engines::postgresql
