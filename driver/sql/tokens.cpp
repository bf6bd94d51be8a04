#include "sql/tokens.h"

namespace costfence::sql {

std::string_view Tokens::text(Range range) const {
  if (range.empty()) return {};
  const std::size_t end = offset(range.end - 1) + text(range.end - 1).size();
  return source_.substr(offset(range.begin), end - offset(range.begin));
}

std::size_t Tokens::find(Range range, Words words) const {
  for (std::size_t i = range.begin; i < range.end; ++i) {
    if (is_any(i, words)) return i;
  }
  return range.end;
}

std::size_t Tokens::after(std::size_t i) const {
  if (!is(i, '(')) return i + 1;
  for (std::size_t depth = 0; i < size(); ++i) {
    if (is(i, '(')) ++depth;
    if (is(i, ')') && --depth == 0) return i + 1;
  }
  return size();
}

std::size_t Tokens::find_outermost(Range range, Words words) const {
  for (std::size_t i = range.begin; i < range.end; i = after(i)) {
    if (is_any(i, words)) return i;
  }
  return range.end;
}

std::vector<Range> Tokens::split(Range range, char separator) const {
  std::vector<Range> parts;
  if (range.empty()) return parts;
  std::size_t begin = range.begin;
  for (std::size_t i = begin; i < range.end; i = after(i)) {
    if (!is(i, separator)) continue;
    parts.push_back({begin, i});
    begin = i + 1;
  }
  parts.push_back({begin, range.end});
  return parts;
}

std::string Tokens::name(std::size_t i) const {
  return kind(i) == Kind::quoted_name ? unenclose(text(i)) : std::string(text(i));
}

std::vector<std::string> Tokens::dotted_name(std::size_t& i) const {
  std::vector<std::string> parts;
  while (is_name(i) || is(i, '.')) {
    parts.push_back(is_name(i) ? name(i++) : "");
    if (!is(i, '.')) break;
    ++i;
  }
  return parts;
}

std::vector<std::size_t> Tokens::markers() const {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < size(); ++i) {
    if (kind(i) == Kind::marker) found.push_back(i);
  }
  return found;
}

bool Tokens::has_marker(Range range) const {
  for (std::size_t i = range.begin; i < range.end; ++i) {
    if (kind(i) == Kind::marker) return true;
  }
  return false;
}

std::size_t Tokens::nesting() const {
  std::size_t depth = 0;
  std::size_t deepest = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    if (is(i, '(')) deepest = std::max(deepest, ++depth);
    if (is(i, ')') && depth > 0) --depth;
  }
  return deepest;
}

Rewrite::Rewrite(const Tokens& tokens, Range range)
    : tokens_(tokens),
      copied_(tokens.offset(range.begin)),
      end_(copied_ + tokens.text(range).size()) {}

void Rewrite::replace(Range range, std::string_view text) {
  const std::size_t begin = tokens_.offset(range.begin);
  const std::string_view replaced = tokens_.text(range);
  result_ += tokens_.source().substr(copied_, begin - copied_);
  // A blank keeps the new text from fusing with a neighbour into another token, or a comment.
  const auto separate_from = [&](char neighbour) {
    if (std::string_view(" \n(),;").find(neighbour) == std::string_view::npos) result_ += ' ';
  };
  if (!result_.empty()) separate_from(result_.back());
  result_ += text;
  copied_ = begin + replaced.size();
  if (copied_ < end_) separate_from(tokens_.source()[copied_]);
  result_.append(static_cast<std::size_t>(std::ranges::count(replaced, '\n')), '\n');
}

std::string Rewrite::finish() {
  result_ += tokens_.source().substr(copied_, end_ - copied_);
  return std::move(result_);
}

}  // namespace costfence::sql
