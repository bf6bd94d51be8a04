// The real driver's functions.
#pragma once

// Our definitions of these functions are the libraries' only exports.
#pragma GCC visibility push(default)
#include <sql.h>
#include <sqlext.h>
#pragma GCC visibility pop

#include <string>
#include <string_view>
#include <vector>

#include "sql/diagnostic.h"
#include "target/library.h"

namespace costfence::target {

// A pointer is null where the driver lacks that function.
struct Api {
#define FUNCTION(name, id, arguments, handler) decltype(&::name) name = nullptr;
#define TEXT_FUNCTION(name, id, arguments, handler) \
  decltype(&::name) name = nullptr;                 \
  decltype(&::name##W) name##W = nullptr;
#include "target/functions.def"

  // Set only for an ANSI driver that reports errors the ODBC 2 way, as SQLite's does. It forgets a
  // record once that has been read.
  decltype(&::SQLError) SQLError = nullptr;

  bool wide() const { return SQLExecDirectW != nullptr; }

  // For attributes that are not text, through whichever form the driver has.
  void set_statement_attribute(SQLHSTMT statement, SQLINTEGER id, SQLPOINTER value) const {
    (wide() ? SQLSetStmtAttrW : SQLSetStmtAttr)(statement, id, value, 0);
  }
  void get_statement_attribute(SQLHSTMT statement, SQLINTEGER id, SQLPOINTER value) const {
    (wide() ? SQLGetStmtAttrW : SQLGetStmtAttr)(statement, id, value, 0, nullptr);
  }
};

// The text in an application's argument, as UTF-8. `length` is in characters, or SQL_NTS.
std::string text_of(const SQLCHAR* text, SQLLEN length);
std::string text_of(const SQLWCHAR* text, SQLLEN length);
// The same text, unconverted.
std::string_view bytes_of(const SQLCHAR* text, SQLLEN length);
std::string_view bytes_of(const SQLWCHAR* text, SQLLEN length);

// UTF-8 text as an argument of either width, with its terminator.
template <class Char>
std::vector<Char> encode(std::string_view text);

// Passes an integer where ODBC takes a pointer, and back.
inline SQLPOINTER as_pointer(SQLULEN value) { return reinterpret_cast<SQLPOINTER>(value); }
inline SQLULEN as_integer(SQLPOINTER value) { return reinterpret_cast<SQLULEN>(value); }

// What the driver has to say about the last call on a handle.
std::vector<sql::Diagnostic> diagnostics(const Api& api, SQLSMALLINT type, SQLHANDLE handle);
// The same for a call that failed, with the error first.
sql::Error last_error(const Api& api, SQLSMALLINT type, SQLHANDLE handle);

}  // namespace costfence::target
