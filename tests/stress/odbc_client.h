// ODBC handles that free themselves, for programs that go through the driver manager.
#pragma once

#include <fmt/core.h>
#include <sql.h>
#include <sqlext.h>

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace costfence::client {

// The first diagnostic record of a call that failed.
struct Failure : std::runtime_error {
  Failure(const std::string& sqlstate, SQLINTEGER number, const std::string& message)
      : std::runtime_error(fmt::format("{} ({}) {}", sqlstate, number, message)),
        state(sqlstate),
        native(number) {}

  std::string state;
  SQLINTEGER native;
};

template <SQLSMALLINT type>
class Handle {
 public:
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  SQLHANDLE get() const { return handle_; }

  // Returns false for SQL_NO_DATA. Throws Failure.
  bool check(SQLRETURN result) const {
    if (SQL_SUCCEEDED(result) || result == SQL_NO_DATA) return result != SQL_NO_DATA;
    std::array<char, SQL_SQLSTATE_SIZE + 1> state{};
    std::array<char, 1024> message{};
    SQLINTEGER native = 0;
    SQLSMALLINT length = 0;
    SQLGetDiagRec(type, handle_, 1, as_text(state.data()), &native, as_text(message.data()),
                  message.size(), &length);
    throw Failure(state.data(), native, message.data());
  }

 protected:
  explicit Handle(SQLHANDLE parent) {
    if (!SQL_SUCCEEDED(SQLAllocHandle(type, parent, &handle_))) {
      throw std::runtime_error(fmt::format("cannot allocate a handle of type {}", type));
    }
  }
  ~Handle() { SQLFreeHandle(type, handle_); }

  // ODBC takes even its input through pointers that are not const.
  static SQLCHAR* as_text(const char* text) {
    return reinterpret_cast<SQLCHAR*>(const_cast<char*>(text));
  }

 private:
  SQLHANDLE handle_ = nullptr;
};

class Environment : public Handle<SQL_HANDLE_ENV> {
 public:
  Environment() : Handle(nullptr) {
    check(
        SQLSetEnvAttr(get(), SQL_ATTR_ODBC_VERSION, reinterpret_cast<SQLPOINTER>(SQL_OV_ODBC3), 0));
  }
};

class Connection : public Handle<SQL_HANDLE_DBC> {
 public:
  Connection(const Environment& environment, const std::string& string)
      : Handle(environment.get()) {
    check(SQLDriverConnect(get(), nullptr, as_text(string.c_str()), SQL_NTS, nullptr, 0, nullptr,
                           SQL_DRIVER_NOPROMPT));
  }
  ~Connection() { SQLDisconnect(get()); }
};

class Statement : public Handle<SQL_HANDLE_STMT> {
 public:
  explicit Statement(const Connection& connection) : Handle(connection.get()) {}

  void prepare(const std::string& sql) { check(SQLPrepare(get(), as_text(sql.c_str()), SQL_NTS)); }
  // `value` is read at each execution.
  void bind(SQLUSMALLINT number, std::int32_t& value) {
    check(SQLBindParameter(get(), number, SQL_PARAM_INPUT, SQL_C_SLONG, SQL_INTEGER, 0, 0, &value,
                           0, nullptr));
  }
  void execute() { check(SQLExecute(get())); }
  void execute(const std::string& sql) {
    check(SQLExecDirect(get(), as_text(sql.c_str()), SQL_NTS));
  }
  // From any thread.
  void cancel() { SQLCancel(get()); }

  // Reads the first column to its end, and closes the cursor.
  std::vector<std::int32_t> integers() {
    std::vector<std::int32_t> values;
    while (check(SQLFetch(get()))) {
      check(SQLGetData(get(), 1, SQL_C_SLONG, &values.emplace_back(), 0, nullptr));
    }
    check(SQLFreeStmt(get(), SQL_CLOSE));
    return values;
  }
};

}  // namespace costfence::client
