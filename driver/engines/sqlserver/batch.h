// Reads a T-SQL batch: what is free, what the server must price, and what it will change.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engines/reading.h"
#include "engines/sqlserver/options.h"
#include "engines/sqlserver/piece.h"

namespace costfence::engines::sqlserver {

// A change that outlasts the batch.
struct SessionChange {
  enum class What : std::uint8_t { option, impersonate, revert };

  What what = What::option;
  Option option;
  bool certain = false;  // nothing before it can keep it from happening
};

struct Batch : Reading {
  const sql::Tokens& tokens() const override {
    return pieces.empty() ? Reading::tokens() : pieces.front().lexed.tokens;
  }

  std::deque<std::string> dynamic_texts;
  std::deque<Piece> pieces;  // the first is the batch itself

  std::vector<SessionChange> session_changes;
  bool changes_database = false;
  bool names_temp_table = false;
  bool calls_procedure = false;
  bool sets_xact_abort = false;
  // What the batch creates or alters before one of its queries, in capitals.
  std::vector<std::string> defined_names;
  // Set where a driver might count the markers differently: how many it would find.
  std::optional<std::size_t> disputed_markers;
};

// `allowed_procedures` run without a price.
std::shared_ptr<Batch> read_batch(std::string text,
                                  std::span<const std::string> allowed_procedures);

}  // namespace costfence::engines::sqlserver
