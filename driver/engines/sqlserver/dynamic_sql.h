// The SQL inside EXEC('...') and sp_executesql.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engines/sqlserver/calls.h"

namespace costfence::engines::sqlserver {

// A parameter of sp_executesql.
struct DynamicParameter {
  std::string name;
  std::string type;
  std::optional<std::string> literal;
};

struct DynamicSql {
  std::string text;
  std::vector<DynamicParameter> parameters;
};

// What EXEC('...') or sp_executesql will run, unless only the server can know.
std::optional<DynamicSql> read_dynamic_sql(const sql::Tokens& tokens, const Call& call);

// Declares the parameters in the piece that holds their text, and spells out the value of each
// that keeps it, so that the estimate rests on that value.
void supply_parameters(Piece& piece, const std::vector<DynamicParameter>& parameters);

}  // namespace costfence::engines::sqlserver
