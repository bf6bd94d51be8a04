// Splits a batch, and says what kind each statement is.
#pragma once

#include <optional>
#include <vector>

#include "plan/advice.h"
#include "sql/tokens.h"

namespace costfence::engines::postgresql {

std::vector<sql::Range> split_statements(const sql::Tokens& tokens);

// For EXPLAIN: the statement that it would run, or none if it only plans.
std::optional<sql::Range> analyzed_statement(const sql::Tokens& tokens, sql::Range explain);

// The query that fills a new table or materialized view, or that a cursor or PREPARE stands for.
std::optional<sql::Range> inner_query(const sql::Tokens& tokens, sql::Range statement);

// Whether it is DDL that reads and writes no rows.
bool is_light_ddl(const sql::Tokens& tokens, sql::Range statement);

// For any other statement that EXPLAIN does not take. None if the first word starts no statement.
std::optional<plan::Advice> why_unpriced(const sql::Tokens& tokens, sql::Range statement);

}  // namespace costfence::engines::postgresql
