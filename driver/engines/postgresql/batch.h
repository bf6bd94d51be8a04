// Reads a batch: what is free, what EXPLAIN must price, and what it will change.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engines/postgresql/lexer.h"
#include "engines/reading.h"

namespace costfence::engines::postgresql {

struct Query {
  sql::Range range;
  std::size_t first_marker = 0;
  std::string prefix;    // what makes a query of the range, for COPY table TO
  std::string settings;  // SET LOCAL statements for those that come before it in the batch
};

struct Batch : Reading {
  explicit Batch(std::string source) : lexed(lex(text = std::move(source))) {}

  const sql::Tokens& tokens() const override { return lexed.tokens; }

  Lexed lexed;
  std::vector<Query> queries;
  bool executes_prepared = false;
  bool changes_settings = false;  // or may, of those that a plan depends on
  // Temporary objects and an application's own settings, which no other connection can be given.
  bool makes_private_state = false;
  bool discards_private_state = false;
  // A query follows a COMMIT or a ROLLBACK, which may undo what earlier batches set up.
  bool outlasts_transaction = false;
};

// `allowed_procedures` run without a price.
std::shared_ptr<Batch> read_batch(std::string text,
                                  std::span<const std::string> allowed_procedures);

}  // namespace costfence::engines::postgresql
