// A connection of the real driver, on which CostFence can run SQL of its own.
#pragma once

#include <cstddef>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/process.h"
#include "target/login.h"

namespace costfence::target {

// Frees the driver's handle when it goes out of scope.
class Handle {
 public:
  // Throws sql::Error.
  Handle(const Api& api, short type, void* parent);
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();

  void* get() const { return handle_; }
  // Throws the handle's diagnostics as sql::Error unless `result` is success or no data.
  short check(short result) const;

 private:
  const Api& api_;
  short type_;
  void* handle_ = nullptr;
};

// NULL reads as empty text.
using Row = std::vector<std::string>;

struct Result {
  std::string first_column;  // its name
  std::vector<Row> rows;
};

constexpr std::size_t max_reply_bytes = std::size_t{64} << 20;

// Every function that talks to the driver throws sql::Error, with the driver's own records.
class Session {
 public:
  // Not yet connected. `odbc_version` is the value of SQL_ATTR_ODBC_VERSION.
  explicit Session(const Library& library, unsigned long odbc_version = 3);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  void* handle() const { return connection_.get(); }
  // False if the driver does not know the ODBC version that was asked for, and speaks 3.0.
  bool has_version() const { return has_version_; }

  // Connects in autocommit mode.
  void open(const Login& login, Seconds timeout);
  // The application connects and disconnects its own session, through handle().
  void set_connected(bool connected) { connected_ = connected; }
  // Which form of the connect function was used. SQLGetInfo is called in the same form: one
  // wide call makes psqlODBC report wide types to an ANSI application.
  void set_wide(bool wide) { wide_ = wide; }

  // Runs a batch and reads all of its results. A stop request cancels it.
  std::vector<Result> run(std::string_view sql, const std::stop_token& stop = {});
  // Whether a batch has been cancelled since this was last asked.
  bool take_interruption() { return std::exchange(interrupted_, false); }
  void commit();
  void roll_back();

  // Ends the application's connection when it is no longer safe to use. Its handles live on until
  // the application frees them, but nothing more may be started on them.
  void sever();
  bool severed() const { return severed_; }

  // These ask the driver, not the server.
  std::string database() const;
  std::string dbms_name() const;
  std::string driver_name() const;

 private:
  std::string info(unsigned short id) const;

  const Api& api_;
  Handle environment_;
  bool has_version_;
  Handle connection_;
  bool wide_;
  bool connected_ = false;
  bool severed_ = false;
  bool interrupted_ = false;
};

}  // namespace costfence::target
