// What an engine learns from a batch's text alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plan/advice.h"
#include "sql/tokens.h"

namespace costfence::engines {

// In rising order: a batch is what the highest of its statements is.
enum class Work : std::uint8_t {
  control,   // transactions and session settings: never priced, stopped or counted
  ping,      // one row of literals
  metadata,  // a system procedure that reads the catalog
  free,      // DDL that touches no rows, or a procedure that the policy allows
  query,     // needs a price
};

enum class TransactionStep : std::uint8_t {
  begin,
  commit,
  rollback,
  start_implicitly,  // from here on, as if autocommit were off
  start_explicitly,
};

// Forms whose cost may be the same for all values.
enum class Shape : std::uint8_t {
  other,
  plain_insert,  // INSERT ... VALUES
  key_filter,    // one table, WHERE a = ? AND b = ?
};

// Engines extend this with what they need for pricing.
struct Reading {
  Reading() = default;
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  virtual ~Reading() = default;

  virtual const sql::Tokens& tokens() const {
    static const sql::Tokens none({});
    return none;
  }

  bool may_change_plans() const { return changes_schema || changes_unseen; }

  void raise_to(Work level) { work = level > work ? level : work; }
  // The first reason is the one that the agent hears.
  void mark_unpriced(plan::Advice advice) {
    if (!unpriced) unpriced = std::move(advice);
    changes_unseen = writes = may_return_more = true;
  }

  std::string text;
  bool dialect_known = true;
  std::size_t statements = 0;
  bool may_return_more = false;  // one of them, such as a procedure call, can have several results
  std::size_t markers = 0;
  Work work = Work::control;
  std::optional<plan::Advice> unpriced;  // the rest of the batch may still have a price
  bool text_in_parameters = false;       // Engine::resolve() gives the reading that counts

  bool writes = false;          // or may
  bool changes_schema = false;  // in a way that other connections will see
  bool changes_unseen = false;  // runs code that might do anything
  std::vector<TransactionStep> transaction_steps;
  bool transactions_nest = true;  // each BEGIN needs a COMMIT of its own

  Shape shape = Shape::other;
  std::vector<std::string> filtered_table;  // for key_filter: the parts of its name, as written
};

}  // namespace costfence::engines
