// ODBC's C types and SQL types, with the few that SQL Server's drivers add.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "sql/value.h"
#include "target/api.h"

namespace costfence::odbc {

sql::Type plain_type(SQLSMALLINT sql_type);

// Resolves SQL_C_DEFAULT, and the structures that are passed as SQL_C_BINARY.
SQLSMALLINT actual_c_type(SQLSMALLINT c_type, SQLSMALLINT sql_type);

// Zero for text, binary, and types that are not known.
std::size_t fixed_size(SQLSMALLINT c_type);

// The value of a type of fixed size, in its ISO form. `scale` overrides a numeric's own.
std::string fixed_value(SQLSMALLINT c_type, const void* data, std::optional<SQLSMALLINT> scale);

}  // namespace costfence::odbc
