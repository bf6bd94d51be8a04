#include "engines/sqlserver/lexer.h"

#include <algorithm>
#include <array>

#include "engines/scanner.h"
#include "support/text.h"

namespace costfence::engines::sqlserver {
namespace {

using sql::Kind;
constexpr auto npos = std::string_view::npos;

constexpr auto ascii_word_characters = [] {
  std::array<bool, 256> table{};
  for (char c = 0; c < 127; ++c) {
    table[c] = is_digit(c) || is_ascii_letter(c) || std::string_view("_@#$").find(c) != npos;
  }
  return table;
}();

bool is_hex_digit(char c) { return is_digit(c) || (to_upper(c) >= 'A' && to_upper(c) <= 'F'); }

// The length of the non-ASCII blank that `text` starts with, if any.
std::size_t wide_blank(std::string_view text) {
  const std::string_view first = text.substr(0, 3);
  if (first >= "\u2000" && first <= "\u200B") return 3;
  for (const std::string_view blank :
       {"\u0085", "\u00A0", "\u1680", "\u2028", "\u2029", "\u202F", "\u205F", "\u3000"}) {
    if (text.starts_with(blank)) return blank.size();
  }
  return 0;
}

class Lexer : public Scanner<Lexer> {
 public:
  using Scanner::Scanner;

  Lexed run() && {
    Lexed lexed{scan()};
    lexed.unterminated = is_unterminated();
    lexed.vendor_escape = vendor_escape_;
    return lexed;
  }

  Kind next() {
    const char c = text_[at_];
    switch (c) {
      case '\'':
        return quoted('\'', Kind::string);
      case '"':
        return quoted('"', Kind::quoted_name);
      case '[':
        return quoted(']', Kind::quoted_name);
      case '@':
        return word(Kind::variable);
      case '$':
        return single(Kind::symbol);
      case '-':
        return peek(1) == '-' ? line_comment() : single(Kind::symbol);
      case '/':
        return peek(1) == '*' ? nested_comment() : single(Kind::symbol);
      case '.':
        return is_digit(peek(1)) ? number() : single(Kind::symbol);
      case 'N':
      case 'n':
        if (peek(1) != '\'') return word(Kind::word);
        ++at_;
        return quoted('\'', Kind::string);
      default:
        break;
    }
    if (is_digit(c)) return number();
    if (ascii_word_characters[static_cast<unsigned char>(c)]) return word(Kind::word);
    if (is_ascii(c)) return c <= ' ' ? single(Kind::end) : punctuation();
    const std::size_t blank = wide_blank(text_.substr(at_));
    at_ += blank;
    return blank > 0 ? Kind::end : word(Kind::word);
  }

 private:
  Kind word(Kind kind) {
    do {
      ++at_;
    } while (ascii_word_characters[static_cast<unsigned char>(peek())] ||
             (!is_ascii(peek()) && wide_blank(text_.substr(at_)) == 0));
    return kind;
  }

  // A keyword may follow a number without a blank: 1SELECT, 1.eSELECT and 0xSELECT are two tokens.
  Kind number() {
    if (peek() == '0' && to_upper(peek(1)) == 'X') {
      at_ += 2;
      skip(is_hex_digit);
      return Kind::number;
    }
    skip(is_digit);
    if (peek() == '.') ++at_;
    skip(is_digit);
    if (to_upper(peek()) == 'E') {
      at_ += peek(1) == '+' || peek(1) == '-' ? 2 : 1;
      skip(is_digit);
    }
    return Kind::number;
  }

  Kind line_comment() {
    vendor_escape_ |= text_.substr(at_).starts_with("--(*");
    skip_line();
    return Kind::end;
  }

  bool vendor_escape_ = false;
};

}  // namespace

Lexed lex(std::string_view text) { return Lexer(text).run(); }

std::vector<std::size_t> marker_offsets_by_simple_scan(std::string_view text) {
  std::vector<std::size_t> offsets;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (pair[0] == '?') {
      offsets.push_back(at);
    } else if (pair[0] == '\'' || pair[0] == '"') {
      at = std::min(text.find(pair[0], at + 1), text.size());
    } else if (pair[0] == '[') {
      do {
        at = std::min(text.find(']', at + 1), text.size());
      } while (text.substr(at).starts_with("]]") && ++at < text.size());
    } else if (pair == "--") {
      at = std::min(text.find('\n', at), text.size());
    } else if (pair == "/*") {
      at = std::min(text.find("*/", at + 2), text.size()) + 1;
    }
  }
  return offsets;
}

bool is_odd_word(std::string_view word) {
  if (std::ranges::all_of(word, is_ascii)) return false;
  return std::ranges::any_of(to_utf16(word), [](char16_t c) {
    const bool currency = c == 0x09F2 || c == 0x09F3 || c == 0x0E3F || c == 0x17DB;
    const bool letter = c < 0x80 || (c >= 0xC0 && c < 0x1800) || (c >= 0x1E00 && c < 0x2000) ||
                        (c >= 0x3040 && c < 0xD800);
    return currency || !letter;
  });
}

std::string string_value(std::string_view token) {
  const std::string written = unenclose(token.substr(token.find('\'')));
  // A backslash at the end of a line joins it to the next.
  std::string value;
  for (std::size_t at = 0; at < written.size(); ++at) {
    const std::string_view rest = std::string_view(written).substr(at);
    if (rest.starts_with("\\\r\n")) {
      at += 2;
    } else if (rest.starts_with("\\\n")) {
      ++at;
    } else {
      value += written[at];
    }
  }
  return value;
}

}  // namespace costfence::engines::sqlserver
