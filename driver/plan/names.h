// Names as the database spells them, unquoted. Parts that a plan leaves out are empty.
#pragma once

#include <string>

namespace costfence::plan {

struct Table {
  std::string database;
  std::string schema;
  std::string name;

  bool is_temporary() const { return name.starts_with('#') || name.starts_with('@'); }
  bool operator==(const Table&) const = default;
};

struct Column {
  Table table;
  std::string alias;  // tells two uses of one table apart
  std::string name;

  bool same_source(const Column& other) const {
    return table == other.table && alias == other.alias;
  }
  bool operator==(const Column&) const = default;
};

}  // namespace costfence::plan
