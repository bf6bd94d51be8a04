// Forms of statement that read the same in every dialect.
#pragma once

#include "engines/reading.h"
#include "sql/tokens.h"
#include "sql/value.h"

namespace costfence::engines {

// SELECT with nothing but literals and their aliases.
bool is_ping(const sql::Tokens& tokens, sql::Range statement);

// Whether the name at `i`, which a parenthesis follows, may be a function that reads tables, makes
// rows or has a cost of its own.
using CallTest = bool (*)(const sql::Tokens& tokens, std::size_t i);
// For dialects in which only a user's function has one.
bool has_schema(const sql::Tokens& tokens, std::size_t i);

// Sets the shape of a reading whose only cost is this statement.
void read_shape(const sql::Tokens& tokens, sql::Range statement, CallTest may_be_costly,
                Reading& reading);

// SELECT columns FROM table, with TOP or LIMIT of five or fewer and nothing else.
bool is_sample(const sql::Tokens& tokens, const sql::Parameters& parameters);

// SELECT * or SELECT a.*, but neither COUNT(*) nor a product.
bool selects_star(const sql::Tokens& tokens);

}  // namespace costfence::engines
