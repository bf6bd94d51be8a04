// Names and phrases that findings share.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/names.h"
#include "plan/table_facts.h"

namespace costfence::plan {

// Writes the database's names so that they can be pasted into SQL, and cannot pass for our words:
// any but a plain one is quoted.
class Wording {
 public:
  Wording(std::size_t max_name_bytes, bool folds_case)
      : max_name_bytes_(max_name_bytes), folds_case_(folds_case) {}

  std::string name(std::string_view name) const;
  std::string table(const Table& table) const;
  std::string column(const Column& column) const;  // with its table
  // "a, b, c": the first few.
  std::string list(const std::vector<std::string>& names) const;

  // "filter on an indexed column (id, day), which changes the answer", or what is left to do where
  // there is none. Columns that are filtered on already go in `except`.
  std::string narrow(const TableFacts* facts, const std::vector<std::string>& except = {}) const;

 private:
  std::size_t max_name_bytes_;
  bool folds_case_;
};

// The partition columns, then each index's first key.
std::vector<std::string> leading_columns(const TableFacts& facts);
bool leads_an_index(const TableFacts& facts, std::string_view column);
// Whether an index finds the values of the column that start with given letters.
bool serves_like(const TableFacts& facts, std::string_view column);

}  // namespace costfence::plan
