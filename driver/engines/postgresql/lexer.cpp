#include "engines/postgresql/lexer.h"

#include <algorithm>

#include "engines/scanner.h"
#include "support/text.h"

namespace costfence::engines::postgresql {
namespace {

using sql::Kind;
constexpr auto npos = std::string_view::npos;

bool starts_word(char c) { return is_ascii_letter(c) || c == '_' || !is_ascii(c); }
bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

class Lexer : public Scanner<Lexer> {
 public:
  using Scanner::Scanner;

  Lexed run() && {
    Lexed lexed{scan()};
    lexed.unterminated = is_unterminated();
    lexed.plain_backslash = plain_backslash_;
    lexed.confuses_driver = confuses_driver_;
    return lexed;
  }

  Kind next() {
    const char c = peek();
    if (c == '\'') return plain_string();
    if (c == '"') return quoted('"', Kind::quoted_name);
    if (c == '$') return dollar();
    if (c == '-' && peek(1) == '-') return line_comment();
    if (c == '/' && peek(1) == '*') return nested_comment();
    if (is_digit(c) || (c == '.' && is_digit(peek(1)))) return number();
    if (to_upper(c) == 'E' && peek(1) == '\'') return escape_string();
    if (starts_word(c)) return word();
    // The driver ends the text at a NUL, or the server rejects it.
    confuses_driver_ |= c == '\0';
    return is_blank(c) ? single(Kind::end) : punctuation();
  }

 private:
  Kind word() {
    const std::size_t begin = at_;
    skip([](char c) { return starts_word(c) || is_digit(c) || c == '$'; });
    confuses_driver_ |= std::ranges::count(text_.substr(begin, at_ - begin), '$') > 1;
    return Kind::word;
  }

  Kind number() {
    skip(is_digit);
    if (peek() == '.' && peek(1) != '.') ++at_;
    skip(is_digit);
    const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if (to_upper(peek()) == 'E' && is_digit(peek(1 + sign))) at_ += 1 + sign;
    skip(is_digit);
    return Kind::number;
  }

  Kind plain_string() {
    const std::size_t begin = at_;
    quoted('\'', Kind::string);
    plain_backslash_ |= text_.substr(begin, at_ - begin).find('\\') != npos;
    return Kind::string;
  }

  Kind escape_string() {
    const bool lower_case = peek() == 'e';
    for (at_ += 2; at_ < text_.size(); ++at_) {
      if (peek() == '\\') {
        confuses_driver_ |= lower_case;
        ++at_;
      } else if (peek() == '\'' && peek(1) == '\'') {
        ++at_;
      } else if (peek() == '\'' && !continues_on_next_line()) {
        return single(Kind::string);
      }
    }
    return unterminated(Kind::string);
  }

  // A string goes on, with its escapes, if only blanks and -- comments, and at least one line
  // break, stand before the next quote. Moves to that quote if so.
  bool continues_on_next_line() {
    bool broke_line = false;
    std::size_t i = at_ + 1;
    while (i < text_.size()) {
      if (text_.substr(i).starts_with("--")) {
        i = std::min(text_.find_first_of("\r\n", i), text_.size());
      } else if (is_blank(text_[i])) {
        broke_line |= text_[i] == '\n' || text_[i] == '\r';
        ++i;
      } else {
        break;
      }
    }
    if (!broke_line || !text_.substr(i).starts_with('\'')) return false;
    at_ = i;
    return confuses_driver_ = true;
  }

  Kind dollar() {
    const std::size_t begin = at_++;
    if (is_digit(peek())) {
      skip(is_digit);
      return Kind::variable;
    }
    skip([](char c) { return starts_word(c) || is_digit(c); });
    if (peek() != '$') {
      at_ = begin + 1;
      return Kind::symbol;
    }
    const std::string_view tag = text_.substr(begin, ++at_ - begin);
    const std::size_t close = text_.find(tag, at_);
    if (close == npos) return unterminated(Kind::string);
    at_ = close + tag.size();
    return Kind::string;
  }

  Kind line_comment() {
    skip_line();
    confuses_driver_ |= peek() == '\r' && peek(1) != '\n';
    return Kind::end;
  }

  bool plain_backslash_ = false;
  bool confuses_driver_ = false;
};

}  // namespace

Lexed lex(std::string_view text) { return Lexer(text).run(); }

std::string stored_name(const sql::Tokens& tokens, std::size_t i) {
  constexpr std::size_t max_name_bytes = 63;  // the server drops the rest
  return (tokens.kind(i) == Kind::word ? lower(tokens.text(i)) : tokens.name(i))
      .substr(0, max_name_bytes);
}

}  // namespace costfence::engines::postgresql
