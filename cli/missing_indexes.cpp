#include "cli/missing_indexes.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/terminal.h"
#include "support/text.h"

namespace costfence::cli {
namespace {

constexpr std::size_t longest_identifier = 128;

std::string bracketed(std::string_view name) { return enclose(printable(name), '[', ']'); }

std::string bracketed_list(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names)
    text.append(text.empty() ? "" : ", ").append(bracketed(name));
  return text;
}

std::string bracketed_table(const plan::Table& table) {
  if (table.is_temporary() || table.schema.empty()) return bracketed(table.name);
  const std::string database = table.database.empty() ? "" : bracketed(table.database) + '.';
  return fmt::format("{}{}.{}", database, bracketed(table.schema), bracketed(table.name));
}

}  // namespace

std::vector<plan::MissingIndex> missing_indexes(const plan::Plan& plan) {
  std::vector<plan::MissingIndex> ranked = plan.missing_indexes;
  std::ranges::stable_sort(ranked, std::greater{}, &plan::MissingIndex::saving);
  std::vector<plan::MissingIndex> distinct;
  std::set<std::string> seen;
  for (plan::MissingIndex& index : ranked) {
    if (seen.insert(create_index(index)).second) distinct.push_back(std::move(index));
  }
  return distinct;
}

std::string create_index(const plan::MissingIndex& index) {
  const std::string name = fmt::format("IX_{}_{}", index.table.name, fmt::join(index.keys, "_"));
  std::string text =
      fmt::format("CREATE INDEX {} ON {} ({})", bracketed(one_line(name, longest_identifier)),
                  bracketed_table(index.table), bracketed_list(index.keys));
  if (!index.included.empty()) text += fmt::format(" INCLUDE ({})", bracketed_list(index.included));
  return text + ';';
}

}  // namespace costfence::cli
