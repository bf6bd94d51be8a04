#include "engines/sqlserver/piece.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "engines/sqlserver/literals.h"

namespace costfence::engines::sqlserver {

using Put = Piece::Edit::Put;

void Piece::omit(sql::Range statement) {
  // A bare call of one word has already been given its EXEC.
  if (!edits.empty() && edits.back().range.begin == statement.begin) edits.pop_back();
  replace(statement, "PRINT ''");
}

void Piece::sort_edits() {
  // Insertions first, then the widest.
  std::ranges::stable_sort(edits, {}, [](const Edit& edit) {
    return std::tuple(edit.range.begin, !edit.range.empty(), ~edit.range.end);
  });
}

bool Piece::inlines_values() const {
  return std::ranges::any_of(edits, [](const Edit& edit) { return edit.put != Put::text; });
}

std::string Piece::copy(std::span<const sql::Value> values, Values form) const {
  std::string declarations = prelude;
  sql::Rewrite rewrite(lexed.tokens);
  std::size_t next = 0;
  for (const Edit& edit : edits) {
    if (edit.range.begin < next || (edit.put == Put::value_text && form == Values::declared)) {
      continue;
    }
    next = edit.range.end;
    if (edit.put <= Put::value_text) {
      rewrite.replace(edit.range, edit.text);
      continue;
    }
    const sql::Value unbound;
    const sql::Value& value = edit.marker < values.size() ? values[edit.marker] : unbound;
    std::optional<std::string> text;
    if (form == Values::inlined && edit.put == Put::typed_literal) text = typed_literal(value);
    if (form == Values::inlined && edit.put == Put::bare_literal) text = bare_literal(value);
    // A table without a type name can only go to a procedure, which takes the default as empty.
    if (value.type == sql::Type::table && value.data.empty()) text = "DEFAULT";
    if (!text) {
      text = fmt::format("@costfence_{}", edit.marker + 1);
      declarations += fmt::format("DECLARE {} {}; ", *text, type_name(value));
    }
    rewrite.replace(edit.range, *text);
  }
  return declarations + rewrite.finish();
}

}  // namespace costfence::engines::sqlserver
