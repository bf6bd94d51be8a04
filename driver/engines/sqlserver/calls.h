// Procedure calls, in all their spellings.
#pragma once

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

// Whether an argument has the form @name = value, and its value either way.
bool is_named(const sql::Tokens& tokens, sql::Range argument);
sql::Range value_of(const sql::Tokens& tokens, sql::Range argument);

// Reads EXEC p, {call p} or, at the start of a batch, a bare p. Adds the edits that turn the
// latter two into the first.
Call read_call(Piece& piece, sql::Range statement);

}  // namespace costfence::engines::sqlserver
