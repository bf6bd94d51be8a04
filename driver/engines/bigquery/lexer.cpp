#include "engines/bigquery/lexer.h"

#include "engines/scanner.h"

namespace costfence::engines::bigquery {
namespace {

using sql::Kind;

bool continues_word(char c) {
  return is_ascii_letter(c) || is_digit(c) || c == '_' || !is_ascii(c);
}
bool is_quote(char c) { return c == '\'' || c == '"'; }
bool is_prefix(char c) { return to_upper(c) == 'R' || to_upper(c) == 'B'; }

class Lexer : public Scanner<Lexer> {
 public:
  using Scanner::scan;
  using Scanner::Scanner;

  Kind next() {
    const char c = peek();
    const std::size_t prefix = !is_prefix(c) ? 0 : is_prefix(peek(1)) ? 2 : 1;
    if (is_quote(peek(prefix))) return escaped(prefix, Kind::string);
    if (c == '`') return escaped(0, Kind::quoted_name);
    if (c == '#' || (c == '-' && peek(1) == '-')) {
      skip_line();
      return Kind::end;
    }
    if (c == '/' && peek(1) == '*') {
      at_ = std::min(text_.find("*/", at_ + 2), text_.size() - 2) + 2;
      return Kind::end;
    }
    if (is_digit(c)) {
      skip([](char each) { return is_digit(each) || each == '.'; });
      return Kind::number;
    }
    if (!continues_word(c) && c != '@') return c <= ' ' ? single(Kind::end) : punctuation();
    ++at_;
    skip(continues_word);
    return c == '@' ? Kind::variable : Kind::word;
  }

 private:
  // Even in a raw string, a backslash keeps the next character from closing it.
  Kind escaped(std::size_t prefix, Kind kind) {
    at_ += prefix;
    const bool triple = kind == Kind::string && peek(1) == peek() && peek(2) == peek();
    const std::string_view quote = text_.substr(at_, triple ? 3 : 1);
    for (at_ += quote.size(); at_ < text_.size(); at_ += peek() == '\\' ? 2 : 1) {
      if (!text_.substr(at_).starts_with(quote)) continue;
      at_ += quote.size();
      return kind;
    }
    return unterminated(kind);
  }
};

}  // namespace

sql::Tokens lex(std::string_view text) { return Lexer(text).scan(); }

}  // namespace costfence::engines::bigquery
