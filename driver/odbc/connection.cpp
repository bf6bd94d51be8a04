#include "odbc/connection.h"

#include <algorithm>

#include "odbc/setup.h"
#include "support/text.h"

namespace costfence::odbc {
namespace {

constexpr SQLINTEGER run_attribute = 19001;             // CostFenceRun, for pooled connections
constexpr SQLINTEGER first_connection_attribute = 100;  // lower ones are defaults for statements

// Side connections share the caller's login, but not its way of running statements.
bool is_part_of_login(SQLINTEGER id) {
  return id >= first_connection_attribute && id != SQL_ATTR_AUTOCOMMIT &&
         id != SQL_ATTR_ACCESS_MODE && id != SQL_ATTR_LOGIN_TIMEOUT && id != SQL_ATTR_QUIET_MODE &&
         id != SQL_ATTR_ASYNC_DBC_FUNCTIONS_ENABLE;
}

bool is_on(SQLPOINTER autocommit) {
  return static_cast<SQLUINTEGER>(target::as_integer(autocommit)) != SQL_AUTOCOMMIT_OFF;
}

}  // namespace

std::string Connection::begin_connect(std::string_view text, bool wide, target::Widths own,
                                      std::optional<target::Login::Credentials> credentials) {
  if (browsing_) {
    typed_.append(typed_.ends_with(';') ? "" : ";").append(text);
    login_.connection_string.append(";").append(text);
    return std::string(text);
  }
  release_target();
  target::ConnectionString keys(text);
  if (credentials) keys.set("DSN", credentials->dsn);
  if (credentials && credentials->user) keys.set("UID", *credentials->user);
  const Setup setup = read_setup(keys);
  identity_ = setup.identity;
  const target::Library& library = load_matching(setup.target, own);
  policy_.emplace(setup.policy_file, setup.selector);

  typed_ = text;
  login_ = {&library, wide, keys.text(), std::move(credentials)};
  session_.emplace(library, odbc_version_);
  session_->set_wide(wide);
  api = &library.api;
  target = session_->handle();
  for (const target::Attribute& attribute : early_attributes_) {
    attribute.apply(*api, target);  // the manager, too, carries on if one is rejected
    if (is_part_of_login(attribute.id())) login_.attributes.push_back(attribute);
  }
  return login_.connection_string;
}

SQLRETURN Connection::finish_connect(SQLRETURN result) {
  browsing_ = result == SQL_NEED_DATA;
  if (!SQL_SUCCEEDED(result)) return result;
  session_->set_connected(true);
  // The calls below would clear the target's notices.
  std::vector<sql::Diagnostic> notices;
  if (result == SQL_SUCCESS_WITH_INFO) notices = target::diagnostics(*api, type, target);
  if (!session_->has_version()) {
    // The manager asked us before the target was known, so it could not give its usual warning.
    notices.push_back(
        {"01000", 0, "[unixODBC][Driver Manager]Driver does not support the requested version"});
  }
  if (!notices.empty()) result = diagnostics.set(SQL_SUCCESS_WITH_INFO, std::move(notices));
  try {
    is_freetds_ = session_->driver_name().find("tdsodbc") != std::string::npos;
    gate_.emplace(engines::Caller{*session_, std::move(login_), autocommit_}, identity_,
                  std::move(*policy_));
    if (run_) gate_->run_set(*run_);
  } catch (...) {
    release_target();
    throw;
  }
  return result;
}

SQLRETURN Connection::disconnect() {
  const auto turn = take_turn();
  const SQLRETURN result = call(Entry{&Api::SQLDisconnect, false});
  if (!SQL_SUCCEEDED(result)) return result;
  // The target has freed their counterparts.
  const std::lock_guard lock(children_mutex_);
  statements_.clear();
  descriptors_.clear();
  gate_.reset();
  session_->set_connected(false);
  browsing_ = false;
  return result;
}

void Connection::release_target() {
  gate_.reset();
  session_.reset();
  api = nullptr;
  target = nullptr;
}

SQLRETURN Connection::set_attribute(Entry<decltype(Api::SQLSetConnectAttr)> entry, SQLINTEGER id,
                                    SQLPOINTER value, SQLINTEGER length) {
  const auto turn = take_turn();
  if (id == run_attribute) {
    // Zero goes back to the connection string's.
    const auto number = static_cast<SQLUINTEGER>(target::as_integer(value));
    run_ = number == 0 ? std::nullopt : std::optional(std::to_string(number));
    if (gate_) gate_->run_set(run_.value_or(identity_.run));
    return SQL_SUCCESS;
  }
  if (!gate_) {
    early_attributes_.emplace_back(entry.wide, id, value, length);
    if (id == SQL_ATTR_AUTOCOMMIT) autocommit_ = is_on(value);
    return SQL_SUCCESS;
  }
  if (id == SQL_ATTR_AUTOCOMMIT && is_on(value) && !autocommit_) gate_->admit_commit();
  const SQLRETURN result = call(entry, id, value, length);
  if (!SQL_SUCCEEDED(result)) return result;
  if (id == SQL_ATTR_AUTOCOMMIT) gate_->autocommit_set(autocommit_ = is_on(value));
  if (id == SQL_ATTR_CURRENT_CATALOG) gate_->catalog_set();
  if (id == SQL_ATTR_RESET_CONNECTION) gate_->reset();
  if (id == SQL_ATTR_TXN_ISOLATION) gate_->login_attribute_set({entry.wide, id, value, length});
  return result;
}

SQLRETURN Connection::end_transaction(SQLSMALLINT completion) {
  const auto turn = take_turn();
  const auto end = function(Entry{&Api::SQLEndTran, false});
  if (completion == SQL_COMMIT) gate().admit_commit();
  const SQLRETURN result = end(type, target, completion);
  // In autocommit mode it does nothing, even to a transaction that a statement began.
  if (SQL_SUCCEEDED(result) && !autocommit_) gate().transaction_ended();
  return result;
}

SQLRETURN Connection::allocate(SQLSMALLINT child_type, SQLHANDLE& allocated) {
  const auto allocate_in = [&](auto& children) {
    std::remove_reference_t<decltype(children)> fresh;
    auto& child = fresh.emplace_back(*this);
    const SQLRETURN result =
        function(Entry{&Api::SQLAllocHandle, false})(child_type, target, &child.target);
    if (!SQL_SUCCEEDED(result)) return result;
    allocated = child.raw();
    const std::lock_guard lock(children_mutex_);
    children.splice(children.begin(), fresh);
    return result;
  };
  return child_type == SQL_HANDLE_STMT ? allocate_in(statements_) : allocate_in(descriptors_);
}

void Connection::destroy(Statement& statement) {
  const std::lock_guard lock(children_mutex_);
  statements_.erase(
      std::ranges::find(statements_, &statement, [](Statement& each) { return &each; }));
}

void Connection::destroy(Descriptor& descriptor) {
  const std::lock_guard lock(children_mutex_);
  for (Statement& statement : statements_) statement.forget(descriptor);
  descriptors_.remove_if([&](const Descriptor& each) { return &each == &descriptor; });
}

}  // namespace costfence::odbc
