#pragma once

#include <string>
#include <string_view>

#include "sql/tokens.h"

namespace costfence::engines::postgresql {

struct Lexed {
  sql::Tokens tokens;
  bool unterminated = false;  // a quote, comment or parenthesis never closes
  // A backslash stands in an ordinary string, whose end then depends on
  // standard_conforming_strings. We read it as if that were on.
  bool plain_backslash = false;
  // psqlODBC's own scanner would see other strings, comments or markers than the server does.
  bool confuses_driver = false;
};

// Reads SQL as the server does. $1 is a variable. `text` must outlive the result.
Lexed lex(std::string_view text);

// A name as the server stores it: folded to lower case unless it is quoted.
std::string stored_name(const sql::Tokens& tokens, std::size_t i);

}  // namespace costfence::engines::postgresql
