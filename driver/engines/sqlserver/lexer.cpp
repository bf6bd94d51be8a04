#include "engines/sqlserver/lexer.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace costfence::engines::sqlserver {
namespace {

using sql::Kind;
constexpr auto npos = std::string_view::npos;

constexpr auto ascii_word_characters = [] {
  std::array<bool, 256> table{};
  for (char c = 0; c < 127; ++c) {
    table[c] = is_digit(c) || (to_upper(c) >= 'A' && to_upper(c) <= 'Z') ||
               std::string_view("_@#$").find(c) != npos;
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

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text), result_{sql::Tokens(text)} {}

  Lexed run() && {
    while (at_ < text_.size()) {
      const std::size_t begin = at_;
      if (const Kind kind = next(); kind != Kind::end) result_.tokens.add(kind, begin, at_);
    }
    result_.unterminated |= open_parentheses_ > 0;
    return std::move(result_);
  }

 private:
  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }

  // Kind::end stands for a blank or a comment.
  Kind next() {
    const char c = text_[at_];
    switch (c) {
      case '\'':
        return quoted('\'', Kind::string);
      case '"':
        return quoted('"', Kind::quoted_name);
      case '[':
        return quoted(']', Kind::quoted_name);
      case '(':
        ++open_parentheses_;
        return single(Kind::symbol);
      case ')':
        if (open_parentheses_ > 0) --open_parentheses_;
        return single(Kind::symbol);
      case '?':
        return single(Kind::marker);
      case '@':
        return word(Kind::variable);
      case '$':
        return single(Kind::symbol);
      case '-':
        return peek(1) == '-' ? line_comment() : single(Kind::symbol);
      case '/':
        return peek(1) == '*' ? block_comment() : single(Kind::symbol);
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
    if (is_ascii(c)) return single(c <= ' ' ? Kind::end : Kind::symbol);
    const std::size_t blank = wide_blank(text_.substr(at_));
    at_ += blank;
    return blank > 0 ? Kind::end : word(Kind::word);
  }

  Kind single(Kind kind) {
    ++at_;
    return kind;
  }

  Kind word(Kind kind) {
    do {
      ++at_;
    } while (ascii_word_characters[static_cast<unsigned char>(peek())] ||
             (!is_ascii(peek()) && wide_blank(text_.substr(at_)) == 0));
    return kind;
  }

  // A keyword may follow a number without a blank: 1SELECT, 1.eSELECT and 0xSELECT are two tokens.
  Kind number() {
    const auto skip = [&](auto matches) {
      while (matches(peek())) ++at_;
    };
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

  Kind quoted(char close, Kind kind) {
    do {
      at_ = text_.find(close, at_ + 1);
      if (at_ == npos) return unterminated(kind);
    } while (++at_ < text_.size() && text_[at_] == close);
    return kind;
  }

  Kind line_comment() {
    result_.vendor_escape |= text_.substr(at_).starts_with("--(*");
    at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
    return Kind::end;
  }

  Kind block_comment() {
    std::size_t depth = 0;
    do {
      if (at_ >= text_.size()) return unterminated(Kind::end);
      const bool opens = peek() == '/' && peek(1) == '*';
      const bool closes = peek() == '*' && peek(1) == '/';
      if (opens) ++depth;
      if (closes) --depth;
      at_ += opens || closes ? 2 : 1;
    } while (depth > 0);
    return Kind::end;
  }

  Kind unterminated(Kind kind) {
    result_.unterminated = true;
    at_ = text_.size();
    return kind;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t open_parentheses_ = 0;
  Lexed result_;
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
