#include "engines/postgresql/copy.h"

#include <fmt/core.h>

#include <algorithm>

namespace costfence::engines::postgresql {
namespace {

using sql::Kind;
using State = sql::Value::State;

std::string replacing_semicolons(std::string_view text, std::string_view replacement) {
  std::string result;
  for (const char c : text) {
    result += c == ';' ? replacement : std::string_view(&c, 1);
  }
  return result;
}

// The same string or name, spelt without a semicolon where there is a way.
std::string respelled(const sql::Tokens& tokens, std::size_t i) {
  const std::string_view token = tokens.text(i);
  const bool prefixed = tokens.offset(i) > 0 &&
                        tokens.offset(i - 1) + tokens.text(i - 1).size() == tokens.offset(i) &&
                        (tokens.is(i - 1, '&') || tokens.is_any(i - 1, {"B", "X", "N"}));
  if (prefixed || token.size() < 2) return std::string(token);
  if (token.front() == '\'') return literal(unenclose(token));
  if (token.front() == '$') {
    const std::size_t tag = token.find('$', 1) + 1;
    return token.size() < 2 * tag ? std::string(token)
                                  : literal(token.substr(tag, token.size() - 2 * tag));
  }
  if (token.find('\\') != std::string_view::npos) return std::string(token);
  if (token.front() == '"') return fmt::format("U&{}", replacing_semicolons(token, "\\003B"));
  return replacing_semicolons(token, "\\x3B");
}

}  // namespace

std::string literal(std::string_view text) {
  const auto is_special = [](char c) {
    return c == '\'' || c == '\\' || c == ';' || c == '?' || c == '{' || c == '}' || c == '\0';
  };
  std::string result = std::ranges::any_of(text, is_special) ? "E'" : "'";
  for (const auto* plain = text.begin();; ++plain) {
    const auto* const special = std::find_if(plain, text.end(), is_special);
    result.append(plain, special);
    if (special == text.end()) return result += '\'';
    result.append("\\x").append(sql::to_hex({special, 1}));
    plain = special;
  }
}

Copy copy_query(const sql::Tokens& tokens, sql::Range query, std::span<const sql::Value> values,
                bool inline_values) {
  Copy copy;
  sql::Rewrite rewrite(tokens, query);
  std::size_t next = 0;
  for (std::size_t i = query.begin; i < query.end; ++i) {
    if (tokens.kind(i) == Kind::marker) {
      const sql::Value unbound;
      const sql::Value& value = next < values.size() ? values[next] : unbound;
      ++next;
      if (tokens.is(i - 1, '{') && tokens.is(i + 1, '=')) {  // {? = call f()}
        rewrite.replace({i, i + 2}, "");
      } else if (!inline_values || value.state == State::unknown) {
        rewrite.replace({i, i + 1}, fmt::format("${}", ++copy.variables));
      } else if (value.state == State::null) {
        rewrite.replace({i, i + 1}, "NULL");
      } else {
        const bool bytes = value.state == State::bytes;
        rewrite.replace({i, i + 1}, literal(bytes ? fmt::format("\\x{}", sql::to_hex(value.data))
                                                  : value.data));
      }
    } else if (tokens.kind(i) != Kind::symbol &&
               tokens.text(i).find(';') != std::string_view::npos) {
      rewrite.replace({i, i + 1}, respelled(tokens, i));
    }
  }
  copy.text = rewrite.finish();
  // DEL is harmless in a comment or a string, and a syntax error anywhere else.
  std::ranges::replace(copy.text, ';', '\x7F');
  std::ranges::replace(copy.text, '\0', '\x7F');
  return copy;
}

}  // namespace costfence::engines::postgresql
