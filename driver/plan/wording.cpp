#include "plan/wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace costfence::plan {

namespace {

// Reserved words that people do give to tables and columns.
bool is_reserved(std::string_view name) {
  constexpr std::string_view words[] = {
      "check", "column", "default", "desc",        "end",   "file",   "from",
      "group", "index",  "key",     "limit",       "order", "plan",   "select",
      "table", "to",     "top",     "transaction", "user",  "values", "where"};
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return same_letters(word, name); });
}

}  // namespace

std::string Wording::name(std::string_view name) const {
  const auto is_plain = [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z' && !folds_case_) || is_digit(c) ||
           c == '_' || c == '#' || c == '@';
  };
  const std::string shown = one_line(name, max_name_bytes_);
  const bool plain = !shown.empty() && !is_digit(shown.front()) && !is_reserved(shown) &&
                     std::ranges::all_of(shown, is_plain);
  return plain ? shown : enclose(shown, '"', '"');
}

std::string Wording::table(const Table& table) const {
  if (table.schema.empty() || table.is_temporary()) return name(table.name);
  return fmt::format("{}.{}", name(table.schema), name(table.name));
}

std::string Wording::column(const Column& column) const {
  if (column.table.name.empty()) return name(column.name);
  return fmt::format("{}.{}", table(column.table), name(column.name));
}

std::string Wording::list(const std::vector<std::string>& names) const {
  constexpr std::size_t most = 4;
  std::string text;
  for (std::size_t i = 0; i < names.size() && i < most && text.size() < 2 * max_name_bytes_; ++i) {
    text.append(i > 0 ? ", " : "").append(name(names[i]));
  }
  return text;
}

std::string Wording::narrow(const TableFacts* facts, const std::vector<std::string>& except) const {
  if (facts == nullptr) return "filter on an indexed column, which changes the answer";
  auto columns = leading_columns(*facts);
  if (columns.empty()) return "tell the operator that the table has no index to filter on";
  std::vector<std::string> others = columns;
  std::erase_if(others, [&](const std::string& column) {
    return std::ranges::find(except, column) != except.end();
  });
  if (others.empty()) {
    return fmt::format("narrow the filter on {}, which changes the answer", list(columns));
  }
  return fmt::format("filter on an indexed column ({}), which changes the answer", list(others));
}

std::vector<std::string> leading_columns(const TableFacts& facts) {
  std::vector<std::string> columns = facts.partition_columns;
  for (const Index& index : facts.indexes) {
    // An index on an expression has a key with no name.
    if (index.partial || index.keys.empty() || index.keys.front().empty()) continue;
    if (std::ranges::find(columns, index.keys.front()) == columns.end()) {
      columns.push_back(index.keys.front());
    }
  }
  return columns;
}

bool serves_like(const TableFacts& facts, std::string_view column) {
  return std::ranges::any_of(facts.indexes, [&](const Index& index) {
    return index.serves_like && !index.partial && !index.keys.empty() &&
           index.keys.front() == column;
  });
}

bool leads_an_index(const TableFacts& facts, std::string_view column) {
  const auto columns = leading_columns(facts);
  return std::ranges::find(columns, column) != columns.end();
}

}  // namespace costfence::plan
