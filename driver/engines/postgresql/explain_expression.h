// The conditions in EXPLAIN's output, such as ((o.status)::text = 'open'::text).
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "plan/expression.h"
#include "sql/tokens.h"

namespace costfence::engines::postgresql {

struct Scope {
  std::map<std::string, plan::Table> tables;  // by alias
  // EXPLAIN shows the server's own conversions like the casts that the statement has.
  const std::set<std::string>& columns_cast;
};

// Adds the condition to `terms`. A column without a table's alias belongs to `own_alias`.
void read_expression(std::string_view text, const Scope& scope, const std::string& own_alias,
                     plan::Expression& terms);

// The columns that a statement casts by name.
std::set<std::string> columns_cast_in(const sql::Tokens& tokens);

}  // namespace costfence::engines::postgresql
