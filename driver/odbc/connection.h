#pragma once

#include <list>
#include <mutex>
#include <optional>

#include "gate/gate.h"
#include "odbc/descriptor.h"
#include "odbc/handle.h"
#include "odbc/statement.h"
#include "target/connection_string.h"
#include "target/login.h"
#include "target/session.h"

namespace costfence::odbc {

class Connection : public Handle {
 public:
  static constexpr SQLSMALLINT type = SQL_HANDLE_DBC;
  explicit Connection(const Environment& environment)
      : Handle(type), odbc_version_(environment.odbc_version) {}

  // Before the target's connect function: finds the target and the policy, and returns `text`
  // without our keys. A browse calls this for each of its steps.
  std::string begin_connect(std::string_view text, bool wide, target::Widths own,
                            std::optional<target::Login::Credentials> credentials = {});
  // After it, with its result.
  SQLRETURN finish_connect(SQLRETURN result);
  // What the application has passed so far, which leads back through CostFence.
  const std::string& typed() const { return typed_; }
  SQLRETURN disconnect();

  SQLRETURN set_attribute(Entry<decltype(Api::SQLSetConnectAttr)> entry, SQLINTEGER id,
                          SQLPOINTER value, SQLINTEGER length);
  SQLRETURN end_transaction(SQLSMALLINT completion);
  bool is_severed() const { return session_ && session_->severed(); }

  // `type` is that of a statement or a descriptor.
  SQLRETURN allocate(SQLSMALLINT type, SQLHANDLE& allocated);
  void destroy(Statement& statement);
  void destroy(Descriptor& descriptor);

  // Held from a statement's check until the target has taken it, and by every other call that can
  // start something on the server: nothing may slip in while the connection is used for pricing.
  using Turn = std::lock_guard<std::recursive_mutex>;
  Turn take_turn() { return Turn(turn_); }
  gate::Gate& gate() { return gate_.value(); }

  // FreeTDS deadlocks if it is cancelled while SQLMoreResults skips rows.
  bool cancels_badly_while_skipping() const { return is_freetds_; }
  // FreeTDS cannot run a prepared statement again if its first execution was cancelled.
  bool cancel_spoils_prepared() const { return is_freetds_; }
  // FreeTDS applies SQL_ATTR_PARAM_BIND_OFFSET_PTR to arrays only.
  bool offsets_lone_parameter_set() const { return !is_freetds_; }

 private:
  void release_target();

  SQLUINTEGER odbc_version_;
  std::vector<target::Attribute> early_attributes_;
  std::string typed_;
  target::Login login_;
  ledger::Identity identity_;
  std::optional<std::string> run_;              // as an attribute gave it
  std::optional<policy::LiveSettings> policy_;  // until the gate takes it
  bool browsing_ = false;
  bool autocommit_ = true;
  bool is_freetds_ = false;

  std::optional<target::Session> session_;
  std::optional<gate::Gate> gate_;
  std::recursive_mutex turn_;

  std::mutex children_mutex_;
  std::list<Descriptor> descriptors_;
  std::list<Statement> statements_;
};

}  // namespace costfence::odbc
