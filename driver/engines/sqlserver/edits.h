// Ways in which the priced copy differs from the application's text.
#pragma once

#include <optional>
#include <span>

#include "engines/sqlserver/piece.h"

namespace costfence::engines::sqlserver {

// Takes out hints that lower the estimate but not the work, such as OPTION (FAST 1).
void drop_estimate_hints(Piece& piece, sql::Range statement);

// Puts a value in place of each marker. `calls` are the piece's procedure calls, in order.
void add_marker_edits(Piece& piece, std::span<const std::size_t> markers,
                      std::span<const sql::Range> calls);

// How many markers a driver with a simpler scanner would find, if they are not these.
std::optional<std::size_t> disputed_markers(const sql::Tokens& tokens,
                                            std::span<const std::size_t> markers);

// Drops every edit but those that spell these calls as EXEC.
void keep_only_call_edits(Piece& piece, std::span<const sql::Range> calls);

}  // namespace costfence::engines::sqlserver
