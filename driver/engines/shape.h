// Forms of statement that read the same in every dialect.
#pragma once

#include <optional>

#include "engines/reading.h"
#include "sql/tokens.h"

namespace costfence::engines {

// SELECT with nothing but literals and their aliases.
bool is_ping(const sql::Tokens& tokens, sql::Range statement);

// Sets the shape of a reading whose only cost is this statement.
void read_shape(const sql::Tokens& tokens, sql::Range statement, Reading& reading);

// Why a text is not read at all.
std::optional<plan::Advice> too_long(std::string_view text);
std::optional<plan::Advice> too_deep(const sql::Tokens& tokens);

}  // namespace costfence::engines
