#include "target/session.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "support/scope_exit.h"
#include "support/text.h"
#include "target/api.h"

namespace costfence::target {
namespace {

bool set_version(const Api& api, const Handle& environment, SQLULEN version) {
  const auto set = [&](SQLULEN value) {
    return api.SQLSetEnvAttr(environment.get(), SQL_ATTR_ODBC_VERSION, as_pointer(value), 0);
  };
  if (SQL_SUCCEEDED(set(version))) return true;
  environment.check(set(SQL_OV_ODBC3));
  return false;
}

template <class Char, class Connect, class DriverConnect>
SQLRETURN connect(SQLHDBC connection, const Login& login, Connect by_dsn, DriverConnect by_string) {
  if (!login.credentials) {
    return by_string(connection, nullptr, encode<Char>(login.connection_string).data(), SQL_NTS,
                     nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT);
  }
  const auto& [dsn, user, password] = *login.credentials;
  return by_dsn(connection, encode<Char>(dsn).data(), SQL_NTS,
                user ? encode<Char>(*user).data() : nullptr, user ? SQL_NTS : 0,
                password ? encode<Char>(*password).data() : nullptr, password ? SQL_NTS : 0);
}

// Calls `read(buffer, bytes)` for a short text such as a name.
template <class Read>
std::string read_name(bool wide, Read read) {
  std::array<SQLWCHAR, 512> buffer{};
  read(buffer.data(), sizeof buffer - sizeof(SQLWCHAR));
  return wide ? text_of(buffer.data(), SQL_NTS)
              : text_of(reinterpret_cast<SQLCHAR*>(buffer.data()), SQL_NTS);
}

class Query {
 public:
  Query(const Api& api, SQLHDBC connection)
      : api_(api), statement_(api, SQL_HANDLE_STMT, connection) {
    // The caller's connection may hand this down.
    api.set_statement_attribute(statement_.get(), SQL_ATTR_ASYNC_ENABLE,
                                as_pointer(SQL_ASYNC_ENABLE_OFF));
  }

  void cancel() const { api_.SQLCancel(statement_.get()); }

  std::vector<Result> run(std::string_view sql) {
    // Text that is not UTF-8 came through an ANSI function, and means the same only through one.
    const bool wide = api_.SQLExecDirect == nullptr || (api_.wide() && is_utf8(sql));
    wide ? execute<SQLWCHAR>(api_.SQLExecDirectW, sql) : execute<SQLCHAR>(api_.SQLExecDirect, sql);
    std::vector<Result> results;
    do {
      SQLSMALLINT columns = 0;
      statement_.check(api_.SQLNumResultCols(statement_.get(), &columns));
      if (columns > 0) results.push_back(read_result(columns));
    } while (statement_.check(api_.SQLMoreResults(statement_.get())) != SQL_NO_DATA);
    return results;
  }

 private:
  template <class Char, class Execute>
  void execute(Execute function, std::string_view sql) {
    auto text = encode<Char>(sql);
    statement_.check(
        function(statement_.get(), text.data(), static_cast<SQLINTEGER>(text.size() - 1)));
  }

  Result read_result(SQLSMALLINT columns) {
    Result result;
    result.first_column = read_name(api_.wide(), [&](SQLPOINTER buffer, SQLSMALLINT bytes) {
      SQLSMALLINT length = 0;
      (api_.wide() ? api_.SQLColAttributeW : api_.SQLColAttribute)(
          statement_.get(), 1, SQL_DESC_NAME, buffer, bytes, &length, nullptr);
    });
    while (statement_.check(api_.SQLFetch(statement_.get())) != SQL_NO_DATA) {
      Row& row = result.rows.emplace_back();
      for (SQLSMALLINT column = 1; column <= columns; ++column) {
        row.push_back(api_.wide() ? to_utf8(read_cell<char16_t>(column, SQL_C_WCHAR))
                                  : read_cell<char>(column, SQL_C_CHAR));
      }
    }
    return result;
  }

  template <class Unit>
  std::basic_string<Unit> read_cell(SQLSMALLINT column, SQLSMALLINT type) {
    std::basic_string<Unit> cell;
    for (std::size_t room = 4096;; room = cell.size()) {
      const std::size_t filled = cell.size();
      cell.resize(filled + room);
      SQLLEN bytes = 0;
      const SQLRETURN result =
          statement_.check(api_.SQLGetData(statement_.get(), column, type, &cell[filled],
                                           static_cast<SQLLEN>((room + 1) * sizeof(Unit)), &bytes));
      const bool empty = result == SQL_NO_DATA || bytes == SQL_NULL_DATA;
      const bool last = empty || result == SQL_SUCCESS;
      // A piece may end short of the buffer, so as not to split a character.
      cell.resize(empty  ? filled
                  : last ? filled + std::min(room, static_cast<std::size_t>(bytes) / sizeof(Unit))
                         : std::min(cell.find(Unit{}, filled), cell.size()));
      count(cell.size() - filled + sizeof(std::string));
      if (last || cell.size() == filled) return cell;
    }
  }

  void count(std::size_t bytes) {
    reply_bytes_ += bytes;
    if (reply_bytes_ <= max_reply_bytes) return;
    throw sql::Error({"HY001", 0, fmt::format("the reply is over {} MB", max_reply_bytes >> 20)});
  }

  const Api& api_;
  Handle statement_;
  std::size_t reply_bytes_ = 0;
};

}  // namespace

Handle::Handle(const Api& api, short type, void* parent) : api_(api), type_(type) {
  if (SQL_SUCCEEDED(api.SQLAllocHandle(type, parent, &handle_))) return;
  if (parent == nullptr) throw sql::Error({"IM004", 0, "the target driver failed to start"});
  throw last_error(api, type == SQL_HANDLE_DBC ? SQL_HANDLE_ENV : SQL_HANDLE_DBC, parent);
}

Handle::~Handle() { api_.SQLFreeHandle(type_, handle_); }

short Handle::check(short result) const {
  if (SQL_SUCCEEDED(result) || result == SQL_NO_DATA) return result;
  throw last_error(api_, type_, handle_);
}

Session::Session(const Library& library, unsigned long odbc_version)
    : api_(library.api),
      environment_(api_, SQL_HANDLE_ENV, nullptr),
      has_version_(set_version(api_, environment_, odbc_version)),
      connection_(api_, SQL_HANDLE_DBC, environment_.get()),
      wide_(api_.wide()) {}

Session::~Session() {
  if (connected_) api_.SQLDisconnect(handle());
}

void Session::open(const Login& login, Seconds timeout) {
  // Like the manager, carry on where the driver rejects an attribute.
  for (const Attribute& attribute : login.attributes) attribute.apply(api_, handle());
  const auto whole_seconds = static_cast<SQLULEN>(std::ceil(timeout.count()));
  Attribute(login.wide, SQL_ATTR_LOGIN_TIMEOUT, as_pointer(whole_seconds), SQL_IS_UINTEGER)
      .apply(api_, handle());
  const SQLRETURN result =
      login.wide ? connect<SQLWCHAR>(handle(), login, api_.SQLConnectW, api_.SQLDriverConnectW)
                 : connect<SQLCHAR>(handle(), login, api_.SQLConnect, api_.SQLDriverConnect);
  if (!SQL_SUCCEEDED(result)) throw last_error(api_, SQL_HANDLE_DBC, handle());
  connected_ = true;
}

std::vector<Result> Session::run(std::string_view sql, const std::stop_token& stop) {
  const auto stop_if_asked = [&] {
    if (stop.stop_requested()) throw sql::Error({"HY008", 0, "Operation canceled"});
  };
  Query query(api_, handle());
  // Its destructor waits for a cancel under way, which would otherwise hit the next statement.
  const std::stop_callback on_stop(stop, [&] { query.cancel(); });
  stop_if_asked();
  const ScopeExit note_interruption([&] { interrupted_ |= stop.stop_requested(); });
  auto results = query.run(sql);
  stop_if_asked();  // some drivers report a cancelled batch as complete
  return results;
}

void Session::commit() { connection_.check(api_.SQLEndTran(SQL_HANDLE_DBC, handle(), SQL_COMMIT)); }

void Session::roll_back() {
  if (SQL_SUCCEEDED(api_.SQLEndTran(SQL_HANDLE_DBC, handle(), SQL_ROLLBACK))) return;
  // When SQLite has rolled back by itself, its driver still believes in the transaction, and would
  // let later writes commit one by one. Giving it one to end sets it straight.
  run("BEGIN");
  connection_.check(api_.SQLEndTran(SQL_HANDLE_DBC, handle(), SQL_ROLLBACK));
}

void Session::sever() {
  // Disconnecting now would free statement handles that other threads are using.
  severed_ = true;
  api_.SQLEndTran(SQL_HANDLE_DBC, handle(), SQL_ROLLBACK);
}

std::string Session::database() const {
  // Wide where possible, since the application's character set may not hold the name.
  return read_name(api_.wide(), [&](SQLPOINTER buffer, SQLSMALLINT bytes) {
    SQLINTEGER length = 0;
    connection_.check((api_.wide() ? api_.SQLGetConnectAttrW : api_.SQLGetConnectAttr)(
        handle(), SQL_ATTR_CURRENT_CATALOG, buffer, bytes, &length));
  });
}

std::string Session::dbms_name() const { return info(SQL_DBMS_NAME); }
std::string Session::driver_name() const { return info(SQL_DRIVER_NAME); }

std::string Session::info(unsigned short id) const {
  return read_name(wide_, [&](SQLPOINTER buffer, SQLSMALLINT bytes) {
    SQLSMALLINT length = 0;
    connection_.check(
        (wide_ ? api_.SQLGetInfoW : api_.SQLGetInfo)(handle(), id, buffer, bytes, &length));
  });
}

}  // namespace costfence::target
