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

// `query` yields one row for each column of an index or key, in order: its kind ("unique", "index",
// "partial", "partition" or "foreign"), its name, the column, and for a foreign key the schema,
// table and column that it refers to. A table that the catalog knows also has a row of kind
// "table". Returns null if there is no answer within `patience`; a late one serves the next call.
std::shared_ptr<const plan::TableFacts> look_up_table(std::shared_ptr<const target::Recipe> recipe,
                                                      const plan::Table& table, std::string query,
                                                      Seconds patience,
                                                      const std::stop_token& stop);

}  // namespace costfence::engines
