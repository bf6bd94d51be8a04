#include "audit/statement_text.h"

#include "support/hash.h"
#include "support/text.h"

namespace costfence::audit {
namespace {

using sql::Kind;

bool is_value(const sql::Tokens& tokens, std::size_t i) {
  return tokens.kind(i) == Kind::string || tokens.kind(i) == Kind::number ||
         tokens.kind(i) == Kind::marker;
}

// Lists of any length, and rows of any number, have one shape.
std::string shape_of(const sql::Tokens& tokens) {
  std::string shape;
  for (std::size_t i = 0; i < tokens.size() && shape.size() < 16 * max_sql_bytes; ++i) {
    const bool sign = tokens.is(i, '-') && tokens.kind(i + 1) == Kind::number &&
                      tokens.kind(i - 1) == Kind::symbol && !tokens.is(i - 1, ')');
    if (sign || (tokens.is(i, ';') && i + 1 == tokens.size())) continue;
    const bool listed_null =
        tokens.is(i, "NULL") && (tokens.is(i - 1, ',') || tokens.is(i - 1, '('));
    shape += is_value(tokens, i) || listed_null ? "?" : upper(tokens.text(i));
    shape += ' ';
    for (const std::string_view item : {"? ", "( ? ) "}) {
      const std::string_view all = shape;
      if (all.ends_with(item) && all.substr(0, all.size() - item.size()).ends_with(", ") &&
          all.substr(0, all.size() - item.size() - 2).ends_with(item)) {
        shape.resize(shape.size() - item.size() - 2);
      }
    }
  }
  return shape;
}

}  // namespace

Masked mask(const sql::Tokens& tokens, bool dialect_known) {
  std::string sql;
  for (std::size_t i = 0; i < tokens.size() && sql.size() <= max_sql_bytes; ++i) {
    const std::string_view text = tokens.text(i);
    const bool adjoins =
        i > 0 && tokens.offset(i - 1) + tokens.text(i - 1).size() == tokens.offset(i);
    // What adjoins a number is part of it in some dialect, as in 0x1F or 1_000.
    if (adjoins && tokens.kind(i) == Kind::word && tokens.kind(i - 1) == Kind::number) continue;
    if (i > 0 && !adjoins) sql += ' ';
    const bool unclosed = tokens.kind(i) == Kind::quoted_name &&
                          (text.size() < 2 || (!text.ends_with('"') && !text.ends_with(']')));
    const bool masked =
        is_value(tokens, i) || unclosed || (!dialect_known && tokens.kind(i) == Kind::quoted_name);
    sql += masked ? "?" : text.substr(0, max_sql_bytes + 1);
    // If a backslash escapes a quote or # starts a comment here, the rest was not read rightly.
    if (!dialect_known &&
        (tokens.is(i, '#') || (masked && text.find('\\') != std::string_view::npos))) {
      sql += " ...";
      break;
    }
  }
  return {one_line(sql, max_sql_bytes), short_hash(shape_of(tokens))};
}

std::string intent_of(const sql::Tokens& tokens) {
  constexpr std::string_view label = "intent:";
  std::string_view comments = tokens.source().substr(0, tokens.offset(0));
  while (!(comments = trim(comments)).empty()) {
    const bool block = comments.starts_with("/*");
    const std::size_t end = block ? comments.find("*/", 2) : comments.find_first_of("\r\n");
    const std::string_view comment =
        trim(comments.substr(0, end).substr(std::min<std::size_t>({2, end, comments.size()})));
    if (same_letters(comment.substr(0, label.size()), label))
      return one_line(trim(comment.substr(label.size())), max_intent_bytes);
    if (end == std::string_view::npos) break;
    comments.remove_prefix(end + (block ? 2 : 1));
  }
  return {};
}

}  // namespace costfence::audit
