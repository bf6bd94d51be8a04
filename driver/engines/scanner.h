// The steps that the dialects' lexers share.
#pragma once

#include <algorithm>
#include <string_view>

#include "sql/tokens.h"

namespace costfence::engines {

// `Dialect::next()` moves past one token and returns its kind: Kind::end for a blank or a comment.
template <class Dialect>
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

 protected:
  sql::Tokens scan() {
    sql::Tokens tokens(text_);
    while (at_ < text_.size()) {
      const std::size_t begin = at_;
      const sql::Kind kind = static_cast<Dialect&>(*this).next();
      if (kind != sql::Kind::end) tokens.add(kind, begin, at_);
    }
    return tokens;
  }

  bool is_unterminated() const { return unterminated_ || open_parentheses_ > 0; }

  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }

  template <class Matches>
  void skip(Matches matches) {
    while (at_ < text_.size() && matches(text_[at_])) ++at_;
  }

  void skip_line() { at_ = std::min(text_.find_first_of("\r\n", at_), text_.size()); }

  sql::Kind single(sql::Kind kind) {
    ++at_;
    return kind;
  }

  sql::Kind punctuation() {
    const char c = peek();
    if (c == '(') ++open_parentheses_;
    if (c == ')' && open_parentheses_ > 0) --open_parentheses_;
    return single(c == '?' ? sql::Kind::marker : sql::Kind::symbol);
  }

  // From the opening character to `close`, which stands for itself when it is doubled.
  sql::Kind quoted(char close, sql::Kind kind) {
    do {
      at_ = text_.find(close, at_ + 1);
      if (at_ == std::string_view::npos) return unterminated(kind);
    } while (++at_ < text_.size() && text_[at_] == close);
    return kind;
  }

  sql::Kind nested_comment() {
    std::size_t depth = 0;
    do {
      if (at_ >= text_.size()) return unterminated(sql::Kind::end);
      const bool opens = peek() == '/' && peek(1) == '*';
      const bool closes = peek() == '*' && peek(1) == '/';
      if (opens) ++depth;
      if (closes) --depth;
      at_ += opens || closes ? 2 : 1;
    } while (depth > 0);
    return sql::Kind::end;
  }

  sql::Kind unterminated(sql::Kind kind) {
    unterminated_ = true;
    at_ = text_.size();
    return kind;
  }

  std::string_view text_;
  std::size_t at_ = 0;

 private:
  std::size_t open_parentheses_ = 0;
  bool unterminated_ = false;
};

}  // namespace costfence::engines
