// Statement text as tokens. Each dialect's lexer produces these; blanks and comments are left out.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace costfence::sql {

constexpr std::size_t max_statement_bytes = std::size_t{32} << 20;
constexpr std::size_t max_nesting = 2000;

enum class Kind : std::uint8_t {
  end,  // what lies past the last token
  word,
  quoted_name,
  variable,
  string,
  number,
  marker,  // ?
  symbol,  // one character
};

using Words = std::initializer_list<std::string_view>;

// Tokens [begin, end).
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  bool empty() const { return begin >= end; }
};

// Indexes past either end are harmless, and match nothing. Does not own the text.
class Tokens {
 public:
  explicit Tokens(std::string_view source) : source_(source) {}

  void add(Kind kind, std::size_t begin, std::size_t end) {
    tokens_.push_back({static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end - begin),
                       static_cast<std::uint32_t>(kind)});
  }

  std::string_view source() const { return source_; }
  std::size_t size() const { return tokens_.size(); }
  Range all() const { return {0, size()}; }

  Kind kind(std::size_t i) const { return i < size() ? Kind(tokens_[i].kind) : Kind::end; }
  std::size_t offset(std::size_t i) const {
    return i < size() ? tokens_[i].offset : source_.size();
  }
  std::string_view text(std::size_t i) const {
    if (i >= size()) return {};
    return {source_.data() + tokens_[i].offset, tokens_[i].length};
  }
  // The source from the first token to the last, with what lies between them.
  std::string_view text(Range range) const;

  bool is(std::size_t i, char symbol) const {
    return kind(i) == Kind::symbol && source_[tokens_[i].offset] == symbol;
  }
  bool is(std::size_t i, std::string_view word) const {
    return kind(i) == Kind::word && same_letters(text(i), word);
  }
  bool is_any(std::size_t i, Words words) const {
    const std::string_view found = text(i);
    return kind(i) == Kind::word && std::ranges::any_of(words, [found](std::string_view word) {
             return same_letters(found, word);
           });
  }
  bool is_name(std::size_t i) const {
    return kind(i) == Kind::word || kind(i) == Kind::quoted_name;
  }
  // Whether these words follow one another from `i` on.
  bool spell(std::size_t i, Words words) const {
    return std::ranges::all_of(words, [&](std::string_view word) { return is(i++, word); });
  }
  // The first of `words` in `range` at any depth, else range.end.
  std::size_t find(Range range, Words words) const;
  bool contain(Range range, Words words) const { return find(range, words) < range.end; }

  // The index after the group that "(" opens at `i`; after `i` itself for any other token.
  std::size_t after(std::size_t i) const;
  // The first of `words` in `range` outside parentheses, else range.end.
  std::size_t find_outermost(Range range, Words words) const;
  // The parts of `range` between separators that are outside parentheses.
  std::vector<Range> split(Range range, char separator) const;

  // The name at `i` without its quotes.
  std::string name(std::size_t i) const;
  // Reads a.b.c from `i` on and moves `i` past it. Omitted parts (a..c) are empty.
  std::vector<std::string> dotted_name(std::size_t& i) const;

  std::vector<std::size_t> markers() const;
  bool has_marker(Range range) const;
  // How deep parentheses go.
  std::size_t nesting() const;

 private:
  struct Token {
    std::uint32_t offset;
    std::uint32_t length : 28;
    std::uint32_t kind : 4;
  };

  std::string_view source_;
  std::vector<Token> tokens_;
};

// A copy of some tokens' source in which other text replaces some of them. Changes come in order.
class Rewrite {
 public:
  explicit Rewrite(const Tokens& tokens) : tokens_(tokens) {}
  Rewrite(const Tokens& tokens, Range range);

  // An empty range inserts. Lines stay where they were, since errors cite them.
  void replace(Range range, std::string_view text);
  std::string finish();

 private:
  const Tokens& tokens_;
  std::size_t copied_ = 0;
  std::size_t end_ = tokens_.source().size();
  std::string result_;
};

}  // namespace costfence::sql
