// Forms of statement that read the same in every dialect.
#pragma once

#include <vector>

#include "engines/reading.h"
#include "sql/tokens.h"
#include "sql/value.h"

namespace costfence::engines {

// SELECT with nothing but literals and their aliases.
bool is_ping(const sql::Tokens& tokens, sql::Range statement);

// Sets the shape of a reading whose only cost is this statement.
void read_shape(const sql::Tokens& tokens, sql::Range statement, Reading& reading);

// The expressions in which an INSERT ... VALUES or an UPDATE computes something from a parameter.
std::vector<sql::Range> computed_values(const sql::Tokens& tokens, sql::Range statement);

// SELECT columns FROM table, with TOP or LIMIT of five or fewer and nothing else.
bool is_sample(const sql::Tokens& tokens, const sql::Parameters& parameters);

// SELECT * or SELECT a.*, but neither COUNT(*) nor a product.
bool selects_star(const sql::Tokens& tokens);

}  // namespace costfence::engines
