#include "engines/sqlserver/edits.h"

#include <algorithm>

#include "engines/sqlserver/calls.h"

namespace costfence::engines::sqlserver {

void drop_estimate_hints(Piece& piece, sql::Range statement) {
  const sql::Tokens& tokens = piece.lexed.tokens;
  for (std::size_t i = statement.begin; i < statement.end; ++i) {
    if (!tokens.is(i, "OPTION") || !tokens.is(i + 1, '(')) continue;
    const std::size_t end = tokens.after(i + 1);
    std::string kept;
    bool dropped = false;
    for (const sql::Range hint : tokens.split({i + 2, end - 1}, ',')) {
      if (tokens.is_any(hint.begin, {"FAST", "OPTIMIZE", "QUERYTRACEON", "QUERYRULEOFF"}) ||
          tokens.spell(hint.begin, {"USE", "HINT"})) {
        dropped = true;
      } else {
        kept += (kept.empty() ? "" : ", ") + std::string(tokens.text(hint));
      }
    }
    if (dropped) piece.replace({i, end}, kept.empty() ? "" : "OPTION (" + kept + ")");
    i = end - 1;
  }
}

void add_marker_edits(Piece& piece, std::span<const std::size_t> markers,
                      std::span<const sql::Range> calls) {
  using Put = Piece::Edit::Put;
  const sql::Tokens& tokens = piece.lexed.tokens;
  auto call = calls.begin();
  for (std::size_t number = 0; number < markers.size(); ++number) {
    const std::size_t i = markers[number];
    while (call != calls.end() && call->end <= i) ++call;
    Put put = Put::typed_literal;
    if (call != calls.end() && call->begin <= i) {
      const bool receives = tokens.is(i + 1, '=') || tokens.is_any(i + 1, {"OUTPUT", "OUT"});
      put = receives ? Put::variable : Put::bare_literal;
    }
    piece.edits.push_back({{i, i + 1}, put, {}, number});
  }
}

std::optional<std::size_t> disputed_markers(const sql::Tokens& tokens,
                                            std::span<const std::size_t> markers) {
  if (tokens.source().find('?') == std::string_view::npos) return std::nullopt;
  const auto simple = marker_offsets_by_simple_scan(tokens.source());
  const auto offset = [&](std::size_t marker) { return tokens.offset(marker); };
  if (std::ranges::equal(markers, simple, {}, offset)) return std::nullopt;
  return simple.size();
}

void keep_only_call_edits(Piece& piece, std::span<const sql::Range> calls) {
  piece.edits.clear();
  for (const sql::Range call : calls) read_call(piece, call);
}

}  // namespace costfence::engines::sqlserver
