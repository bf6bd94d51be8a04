// Splits a batch into statements. Semicolons are optional in T-SQL, but the words that start a
// statement are reserved, so each either starts one or continues the last in a known way.
#pragma once

#include <vector>

#include "sql/tokens.h"

namespace costfence::engines::sqlserver {

// IF, ELSE, WHILE, BEGIN and END stand by themselves, apart from the statements that they govern.
std::vector<sql::Range> split_statements(const sql::Tokens& tokens);

// Whether the batch defines a view, procedure, function, trigger or schema, and so runs nothing.
bool defines_module(const sql::Tokens& tokens);

// Whether `i` starts {call ...} or {? = call ...}.
bool starts_call_escape(const sql::Tokens& tokens, std::size_t i);

// Whether the word at `i` can only start a statement, or a clause that is named like one.
bool is_statement_keyword(const sql::Tokens& tokens, std::size_t i);

}  // namespace costfence::engines::sqlserver
