#pragma once

#include <memory>
#include <span>
#include <string>

#include "engines/bigquery/lexer.h"
#include "engines/reading.h"

namespace costfence::engines::bigquery {

struct Batch : Reading {
  explicit Batch(std::string source) : lexed(lex(text = std::move(source))) {}
  const sql::Tokens& tokens() const override { return lexed; }

  sql::Tokens lexed;
  bool only_queries = true;  // a dry run of a script stops at the first statement of any other kind
};

// `allowed_procedures` run without a price.
std::shared_ptr<Batch> read_batch(std::string text,
                                  std::span<const std::string> allowed_procedures);

}  // namespace costfence::engines::bigquery
