// Indexes and keys, read over one lazy connection for each identity and kept for a while.
#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>

#include "plan/table_facts.h"
#include "support/process.h"
#include "target/side_pool.h"

namespace costfence::engines {

// Counts the DDL that this process has run. What was learnt under an earlier count is stale.
std::uint64_t schema_version();
void schema_changed();

// `set_up` is SQL for a fresh connection.
std::shared_ptr<const target::Recipe> catalog_recipe(const target::Login& login,
                                                     std::string set_up);

// `query` yields these rows, with the columns of each index or key in order:
//
//   table                    -     its rows, if known
//   parent                   -     how many partitions  schema  table
//   partition                -     column
//   unique, index, partial   name  column               -       -      set if LIKE cannot use it
//   foreign                  name  column               schema  table  column
//
// Returns null if there is no answer within `patience`; a late one serves the next call.
std::shared_ptr<const plan::TableFacts> look_up_table(std::shared_ptr<const target::Recipe> recipe,
                                                      const plan::Table& table, std::string query,
                                                      Seconds patience,
                                                      const std::stop_token& stop);

}  // namespace costfence::engines
