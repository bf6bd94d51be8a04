// What the database's catalog says about a table.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/plan.h"

namespace costfence::plan {

struct Index {
  std::string name;
  std::vector<std::string> keys;  // in order
  bool unique = false;
  bool partial = false;     // covers only the rows that pass a filter
  bool serves_like = true;  // a match on the start of its first key
};

struct ForeignKey {
  std::string name;
  std::vector<std::string> columns;
  Table referenced;
  std::vector<std::string> referenced_columns;
};

struct TableFacts {
  std::vector<Index> indexes;
  std::vector<ForeignKey> foreign_keys;
  std::vector<std::string> partition_columns;
  std::optional<double> rows;
  // Where the table is itself a partition: the whole, and how many parts that has.
  std::optional<Table> whole;
  std::size_t partitions = 0;
  // Where in the database something of this name can stand for other tables: a view, a synonym, or
  // a table with rules, partitions or heirs, this one included.
  std::vector<std::string> namesake_schemas;
  double bytes = 0;       // if known
  bool external = false;  // its data lies outside the database
};

}  // namespace costfence::plan
