// Procedure calls and dynamic SQL, in all their spellings.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engines/sqlserver/piece.h"
#include "sql/tokens.h"

namespace costfence::engines::sqlserver {

struct Call {
  std::vector<std::string> name;  // empty for EXEC('...') and for a name held in a variable
  std::vector<sql::Range> arguments;
  std::string_view first_name;   // of the first argument, if it is passed by name
  bool executes_string = false;  // EXEC('...'); the one argument is what the parentheses hold
  bool well_formed = true;

  // Whether it is the system procedure of this name.
  bool is(std::string_view procedure) const;
  bool reads_catalog() const;
  bool is_light_ddl() const;  // sp_rename and the like
  bool is_session_control() const;
  bool is_among(std::span<const std::string> procedures) const;
};

// Reads EXEC p, {call p} or, at the start of a batch, a bare p. Adds the edits that turn the
// latter two into the first.
Call read_call(Piece& piece, sql::Range statement);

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
