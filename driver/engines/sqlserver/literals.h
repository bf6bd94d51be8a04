// Bound values as T-SQL. SQL Server gives no plan for a statement with parameters.
#pragma once

#include <optional>
#include <string>

#include "sql/value.h"

namespace costfence::engines::sqlserver {

std::string type_name(const sql::Value& value);

// One literal, in a CAST where it would otherwise have another type than the parameter. The type
// matters: nvarchar against a varchar column can turn a seek into a scan. None if it is unknown.
std::optional<std::string> typed_literal(const sql::Value& value);

// One literal and nothing else, as EXEC requires. None if there is no such spelling.
std::optional<std::string> bare_literal(const sql::Value& value);

}  // namespace costfence::engines::sqlserver
