// Tests of the server's behaviour. Each has a connection to itself, so none can upset another.
#pragma once

#include <string>
#include <string_view>

#include "cli/doctor/report.h"
#include "target/login.h"

namespace costfence::cli::doctor {

// For a server or driver that does not behave as CostFence expects.
constexpr std::string_view report_it =
    "report this line with the versions of the server and the driver; until then, do not rely on "
    "CostFence alone";
constexpr std::string_view allow_more_logins =
    "let this login hold several connections at once; without a second, statements get error 90003";

// The SQL of the tests that all engines share.
struct Dialect {
  char open_quote;
  char close_quote;
  const char* find_table;    // yields the database, schema and name of one that may be read
  const char* system_table;  // for want of one
  const char* first_row;     // a format, of a select list and a table
  const char* permission_test;
  const char* temp_table;
  const char* make_temp_table;
  const char* begin;
  const char* read_mark;  // yields 1 only in the transaction that `begin` began
  const char* idle;       // waits for 5 s, and uses nothing
};

// These need a working side connection. False if statements on tables cannot be priced.
bool test_pricing(Report& report, const target::Login& login, const Dialect& dialect);
void test_stopping(Report& report, const target::Login& login, const Dialect& dialect);

void test_sqlserver(Report& report, const target::Login& login);
void test_postgresql(Report& report, const target::Login& login);

}  // namespace costfence::cli::doctor
