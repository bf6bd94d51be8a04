// The copy of a text that the server prices.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engines/sqlserver/lexer.h"
#include "engines/sqlserver/options.h"
#include "sql/value.h"

namespace costfence::engines::sqlserver {

// Whether values appear as literals, or all as variables.
enum class Values : std::uint8_t { inlined, declared };

// The application's batch, or constant SQL that it executes.
struct Piece {
  struct Edit {
    enum class Put : std::uint8_t {
      text,
      value_text,     // `text`, which spells a value
      typed_literal,  // from here on: for the bound value `marker`
      bare_literal,
      variable,
    };
    sql::Range range;
    Put put = Put::text;
    std::string text;
    std::size_t marker = 0;
  };

  // `source` must outlive the piece.
  explicit Piece(std::string_view source) : lexed(lex(source)) {}

  // An edit that lies inside an earlier-starting one is dropped.
  void replace(sql::Range range, std::string text) {
    edits.push_back({range, Edit::Put::text, std::move(text)});
  }
  // Takes a statement out, but leaves one in its place, since an IF may govern it.
  void omit(sql::Range statement);
  void sort_edits();
  bool inlines_values() const;

  // The text with its edits made, after declarations of the variables that it needs.
  std::string copy(std::span<const sql::Value> values, Values form) const;

  Lexed lexed;
  std::string prelude;
  std::vector<Edit> edits;
  Options options;  // those that the batch has set before this piece's first query
  bool needs_plan = false;
  // USE and parse-time SETs take effect even in showplan mode.
  bool acts_when_compiled = false;
};

}  // namespace costfence::engines::sqlserver
