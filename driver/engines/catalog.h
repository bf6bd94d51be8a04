// Indexes and keys, read over one lazy connection for each identity and kept for a while.
#pragma once

#include <cstdint>
#include <functional>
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

// What is known under `key`. If nothing fresh is, `start` begins to find out, and need not wait:
// the answer counts as given when the last copy of its Delivery is gone. Returns null if there is
// none within `patience`; a late one serves the next call.
using Delivery = std::function<void(std::shared_ptr<const plan::TableFacts>)>;
std::shared_ptr<const plan::TableFacts> look_up(const std::string& key,
                                                const std::function<void(Delivery)>& start,
                                                Seconds patience, const std::stop_token& stop);

// `set_up` is SQL for a fresh connection.
std::shared_ptr<const target::Recipe> catalog_recipe(const target::Login& login,
                                                     std::string set_up);

// The SQL that `query_for` writes yields these rows, with the columns of each index or key in
// order:
//
//   table                    -     its rows, if known
//   namesake                 -     -                    schema
//   parent                   -     how many partitions  schema  table
//   partition                -     column
//   unique, index, partial   name  column               -       -      set if LIKE cannot use it
//   foreign                  name  column               schema  table  column
std::shared_ptr<const plan::TableFacts> look_up_table(
    const std::shared_ptr<const target::Recipe>& recipe, const plan::Table& table,
    std::string (*query_for)(const plan::Table&), Seconds patience, const std::stop_token& stop);

}  // namespace costfence::engines
