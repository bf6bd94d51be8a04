#include <chrono>
#include <cstdio>
#include <future>
#include <iostream>

#include "stress/scenarios.h"

namespace costfence::stress {
namespace {

using namespace std::chrono_literals;

constexpr SQLINTEGER over_limit = 90001;
constexpr SQLINTEGER stopped = 90004;

// False if the statement fails with this native error.
bool succeeds(const client::Connection& connection, const std::string& sql, SQLINTEGER native) {
  try {
    client::Statement(connection).execute(sql);
    return true;
  } catch (const client::Failure& failure) {
    require(failure.native == native, sql + ": " + failure.what());
    return false;
  }
}

}  // namespace

void require(bool condition, const std::string& what) {
  if (!condition) throw std::runtime_error(what);
}

void say(const std::string& line) {
  std::fputs((line + '\n').c_str(), stdout);
  std::fflush(stdout);
}

void pause_at(const std::string& line) {
  say(line);
  std::string answer;
  std::getline(std::cin, answer);
}

std::string write_to(const std::string& table, int id) {
  return fmt::format("UPDATE {} SET n = {}", table, id);
}

bool try_run(const client::Connection& connection, const std::string& sql) {
  const bool ran = succeeds(connection, sql, over_limit);
  if (ran) say(sql);
  return ran;
}

void expect_run(const client::Connection& connection, const std::string& sql) {
  require(try_run(connection, sql), sql + ": refused");
}

void expect_refusal(const client::Connection& connection, const std::string& sql) {
  require(!try_run(connection, sql), sql + ": not refused");
}

void expect_stop(const client::Connection& connection, int id) {
  const std::string sql = write_to("dbo.unlucky", id);
  require(!succeeds(connection, sql, stopped), sql + ": not stopped");
  say(sql);
}

void expect_cancel(const client::Connection& connection, const std::string& sql) {
  client::Statement statement(connection);
  auto execution = std::async(std::launch::async, [&] { statement.execute(sql); });
  while (execution.wait_for(200ms) == std::future_status::timeout) statement.cancel();
  try {
    execution.get();
  } catch (const client::Failure& failure) {
    return require(failure.state == "HY008", sql + ": " + failure.what());
  }
  require(false, sql + ": not cancelled");
}

void expect_order(const client::Connection& connection, std::int32_t id) {
  client::Statement statement(connection);
  statement.prepare("SELECT id FROM dbo.orders WHERE id = ?");
  statement.bind(1, id);
  statement.execute();
  require(statement.integers() == std::vector{id}, fmt::format("wrong rows for order {}", id));
}

}  // namespace costfence::stress
