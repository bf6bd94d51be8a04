// What the database's catalog says about a table.
#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

namespace costfence::plan {

struct Index {
  std::string name;
  std::vector<std::string> keys;  // in order
  bool unique = false;
  bool partial = false;  // covers only the rows that pass a filter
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
};

}  // namespace costfence::plan
