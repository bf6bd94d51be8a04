// What the stress program can do. tests/clients/test_stress.py scripts the server for it, and
// compares the server's record with what it prints. A scenario throws if it sees anything wrong.
#pragma once

#include <string>

#include "stress/odbc_client.h"

namespace costfence::stress {

// Each takes a connection string, and how often to repeat its work.
void threads(const std::string& string, int rounds);
void forks(const std::string& string, int children);
void cycles(const std::string& string, int count);
void unload(const std::string& string, int count);
void exit_while_pricing(const std::string& string, int count);

// Steps that they share.

void require(bool condition, const std::string& what);
// Prints a line at once, from any thread.
void say(const std::string& line);
// Waits for the test to look at the server and answer with a line.
void pause_at(const std::string& line);

// A write that `id` tells apart from all others.
std::string write_to(const std::string& table, int id);

// Each prints the statement if it started to run.
void expect_run(const client::Connection& connection, const std::string& sql);
void expect_stop(const client::Connection& connection, int id);
void expect_refusal(const client::Connection& connection, const std::string& sql);
// False if it was refused as over the limit.
bool try_run(const client::Connection& connection, const std::string& sql);
// Calls SQLCancel while another thread executes the statement.
void expect_cancel(const client::Connection& connection, const std::string& sql);
// Orders 7 and 8 exist.
void expect_order(const client::Connection& connection, std::int32_t id);

}  // namespace costfence::stress
