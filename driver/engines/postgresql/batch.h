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

  Lexed lexed;
  std::vector<Query> queries;
  bool executes_prepared = false;
  bool changes_settings = false;  // or may, of those that a plan depends on
  bool makes_temporaries = false;
  bool discards_temporaries = false;
};

// `allowed_procedures` run without a price.
std::shared_ptr<Batch> read_batch(std::string text,
                                  std::span<const std::string> allowed_procedures);

}  // namespace costfence::engines::postgresql
