// Splits a batch into statements. Semicolons are optional in T-SQL, but the words that start a
// statement are reserved, so each either starts one or continues the last in a known way.
#pragma once

#include <vector>

#include "sql/tokens.h"

namespace costfence::engines::sqlserver {

// IF, ELSE, WHILE, BEGIN and END stand by themselves, apart from the statements that they govern.
std::vector<sql::Range> split_statements(const sql::Tokens& tokens);

// Whether the batch defines a view, procedure, function or trigger, and so runs nothing.
bool defines_module(const sql::Tokens& tokens);

// Whether a statement that looks free may hold a query or call a user's function, in which case
// the server's plan decides.
bool may_hide_work(const sql::Tokens& tokens, sql::Range statement);

// Whether SET, IF or the like computes something, which on a long enough string can take hours.
bool may_take_time(const sql::Tokens& tokens, sql::Range statement);

// EXEC p, {call p} or, at the start of a batch, a bare p.
bool is_call(const sql::Tokens& tokens, sql::Range statement);

// Whether `i` starts {call ...} or {? = call ...}.
bool starts_call_escape(const sql::Tokens& tokens, std::size_t i);

// Whether the word at `i` can only start a statement, or a clause that is named like one.
bool is_statement_keyword(const sql::Tokens& tokens, std::size_t i);

}  // namespace costfence::engines::sqlserver
