#include "gate/refusal.h"
#include "odbc/calls.h"

namespace costfence::odbc {
namespace {

template <class Char>
std::optional<std::string> optional_text(const Char* text, SQLSMALLINT length) {
  if (text == nullptr) return std::nullopt;
  return target::text_of(text, length);
}

// Calls `connect_target` with the string that is left for it. The completed string is the
// application's own: the target's could name the real driver, and so lead round the fence.
template <class Char, class Connect>
SQLRETURN connect_by_string(Connection& connection, Char* text, SQLSMALLINT length, Char* out,
                            SQLSMALLINT capacity, SQLSMALLINT* out_length, Connect connect_target) {
  auto forwarded = target::encode<Char>(
      connection.begin_connect(target::text_of(text, length), sizeof(Char) > 1, own_widths));
  const SQLRETURN result = connection.finish_connect(connect_target(forwarded.data()));
  if (!SQL_SUCCEEDED(result)) return result;

  const std::size_t whole = copy_out(connection.typed(), out, capacity);
  if (out_length != nullptr) *out_length = static_cast<SQLSMALLINT>(whole);
  if (out == nullptr || static_cast<SQLLEN>(whole) < capacity) return result;
  const auto notices = connection.diagnostics.get();
  auto records = notices ? notices->records : std::vector<sql::Diagnostic>{};
  records.push_back(gate::own_error("01004", "String data, right truncation"));
  return connection.diagnostics.set(SQL_SUCCESS_WITH_INFO, std::move(records));
}

}  // namespace

template <class Function, class Char>
SQLRETURN connect(Entry<Function> entry, SQLHDBC raw, Char* dsn, SQLSMALLINT dsn_length, Char* user,
                  SQLSMALLINT user_length, Char* password, SQLSMALLINT password_length) {
  return guarded<Connection>(raw, [&](Connection& connection) {
    connection.begin_connect("", entry.wide, own_widths,
                             {{target::text_of(dsn, dsn_length), optional_text(user, user_length),
                               optional_text(password, password_length)}});
    return connection.finish_connect(
        connection.call(entry, dsn, dsn_length, user, user_length, password, password_length));
  });
}

template <class Function, class Char>
SQLRETURN driver_connect(Entry<Function> entry, SQLHDBC raw, SQLHWND window, Char* text,
                         SQLSMALLINT length, Char* out, SQLSMALLINT capacity,
                         SQLSMALLINT* out_length, SQLUSMALLINT completion) {
  return guarded<Connection>(raw, [&](Connection& connection) {
    return connect_by_string(connection, text, length, out, capacity, out_length, [&](Char* rest) {
      return connection.call(entry, window, rest, SQLSMALLINT{SQL_NTS}, nullptr, SQLSMALLINT{0},
                             nullptr, completion);
    });
  });
}

template <class Function, class Char>
SQLRETURN browse_connect(Entry<Function> entry, SQLHDBC raw, Char* text, SQLSMALLINT length,
                         Char* out, SQLSMALLINT capacity, SQLSMALLINT* out_length) {
  return guarded<Connection>(raw, [&](Connection& connection) {
    return connect_by_string(connection, text, length, out, capacity, out_length, [&](Char* rest) {
      return connection.call(entry, rest, SQLSMALLINT{SQL_NTS}, out, capacity, out_length);
    });
  });
}

#define COSTFENCE_INSTANTIATE(W, Char)                                                             \
  template SQLRETURN connect(COSTFENCE_ENTRY(SQLConnect##W), SQLHDBC, Char*, SQLSMALLINT, Char*,   \
                             SQLSMALLINT, Char*, SQLSMALLINT);                                     \
  template SQLRETURN driver_connect(COSTFENCE_ENTRY(SQLDriverConnect##W), SQLHDBC, SQLHWND, Char*, \
                                    SQLSMALLINT, Char*, SQLSMALLINT, SQLSMALLINT*, SQLUSMALLINT);  \
  template SQLRETURN browse_connect(COSTFENCE_ENTRY(SQLBrowseConnect##W), SQLHDBC, Char*,          \
                                    SQLSMALLINT, Char*, SQLSMALLINT, SQLSMALLINT*);
COSTFENCE_INSTANTIATE(, SQLCHAR)
COSTFENCE_INSTANTIATE(W, SQLWCHAR)

SQLRETURN disconnect(COSTFENCE_ENTRY(SQLDisconnect), SQLHDBC raw) {
  return guarded<Connection>(raw, [](Connection& connection) { return connection.disconnect(); });
}

// For an environment, the manager calls this once for each of its connections.
SQLRETURN end_transaction(COSTFENCE_ENTRY(SQLEndTran), SQLSMALLINT, SQLHANDLE raw,
                          SQLSMALLINT completion) {
  return guarded<Connection>(
      raw, [&](Connection& connection) { return connection.end_transaction(completion); });
}

SQLRETURN get_connection_attribute(COSTFENCE_ENTRY(SQLGetConnectAttr) entry, SQLHDBC raw,
                                   SQLINTEGER id, SQLPOINTER value, SQLINTEGER capacity,
                                   SQLINTEGER* length) {
  return guarded<Connection>(raw, [&](Connection& connection) -> SQLRETURN {
    const auto turn = connection.take_turn();
    if (id != SQL_ATTR_CONNECTION_DEAD || value == nullptr || !connection.is_severed()) {
      return connection.call(entry, id, value, capacity, length);
    }
    *static_cast<SQLUINTEGER*>(value) = SQL_CD_TRUE;
    return SQL_SUCCESS;
  });
}

SQLRETURN set_connection_attribute(COSTFENCE_ENTRY(SQLSetConnectAttr) entry, SQLHDBC raw,
                                   SQLINTEGER id, SQLPOINTER value, SQLINTEGER length) {
  return guarded<Connection>(raw, [&](Connection& connection) {
    return connection.set_attribute(entry, id, value, length);
  });
}

}  // namespace costfence::odbc
