#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "gate/judge.h"
#include "gate/run.h"
#include "odbc/descriptor.h"
#include "odbc/handle.h"

namespace costfence::odbc {

class Connection;

// The application's statement text, in either width.
struct Text {
  template <class Char>
  Text(const Char* text, SQLINTEGER length)
      : bytes(target::bytes_of(text, length)), wide(sizeof(Char) > 1) {}

  std::string decode() const;

  std::string_view bytes;
  bool wide;
};

class Statement : public Handle {
 public:
  static constexpr SQLSMALLINT type = SQL_HANDLE_STMT;
  // Calls the target with the application's own arguments.
  using Forward = const std::function<SQLRETURN()>&;
  using SetAttribute = Entry<decltype(Api::SQLSetStmtAttr)>;
  using GetAttribute = Entry<decltype(Api::SQLGetStmtAttr)>;

  explicit Statement(Connection& owner);
  ~Statement();

  SQLRETURN prepare(const Text& text, Forward forward);
  SQLRETURN execute(Forward forward);
  SQLRETURN execute_direct(const Text& text, Forward forward);
  // SQLParamData, which runs the statement once it has all its data.
  SQLRETURN resume(Forward forward);
  SQLRETURN read_catalog(Forward forward);
  SQLRETURN change_rows(Forward forward);
  SQLRETURN describe(Forward forward);
  SQLRETURN more_results();
  SQLRETURN close_cursor();
  SQLRETURN free(SQLUSMALLINT option);
  // From any thread. Takes no lock that a running statement holds.
  SQLRETURN cancel();

  // Fetching is the hot path: no lock, no clock, no allocation.
  template <class Call>
  SQLRETURN fetch(Call call, const SQLULEN* counter = nullptr) {
    const bool metered = run_.meter.is_on();
    if (metered && counter == nullptr && rows_->bindings.array_size > 1) counter = block_counter();
    const SQLRETURN result = plain_fetch(call);
    return metered ? meter_rows(result, counter) : result;
  }
  SQLRETURN get_data(SQLUSMALLINT column, SQLSMALLINT c_type, SQLPOINTER data, SQLLEN capacity,
                     SQLLEN* length) {
    const auto get = function(Entry{&Api::SQLGetData, false});
    const SQLRETURN result =
        read([&] { return get(target, column, c_type, data, capacity, length); });
    return run_.meter.counts_tokens() ? meter_value(result, c_type, data, capacity, length)
                                      : result;
  }
  SQLRETURN extended_fetch(SQLUSMALLINT direction, SQLLEN offset, SQLULEN* count,
                           SQLUSMALLINT* statuses);
  template <class Call>
  SQLRETURN read(Call call) {
    if (stop_) [[unlikely]] {
      return diagnostics.set(SQL_ERROR, {*stop_});
    }
    return timed(call);
  }

  SQLRETURN set_attribute(SetAttribute entry, SQLINTEGER id, SQLPOINTER value, SQLINTEGER length);
  SQLRETURN get_attribute(GetAttribute entry, SQLINTEGER id, SQLPOINTER value, SQLINTEGER capacity,
                          SQLINTEGER* length);
  void parameter_bound(SQLUSMALLINT number, const Record& buffer, const Record& declared);
  void parameter_sets_given(SQLULEN count) { parameters_->bindings.array_size = count; }
  void column_bound(SQLUSMALLINT number, const Record& buffer);
  // An explicit descriptor has been freed.
  void forget(const Descriptor& descriptor);

  Connection& connection;

 private:
  template <class Call>
  SQLRETURN plain_fetch(Call call) {
    const SQLRETURN result = read(call);
    rows_pending_ = result != SQL_NO_DATA;
    return result;
  }

  // An asynchronous call counts as one wait, from its start until it has a result.
  template <class Call>
  SQLRETURN timed(Call call) {
    if (!polling_) run_.stopwatch.enter();
    const SQLRETURN result = call();
    polling_ = result == SQL_STILL_EXECUTING;
    if (!polling_ && run_.stopwatch.leave()) [[unlikely]] {
      return stop();
    }
    return result;
  }

  std::shared_ptr<gate::Known> recognize(const Text& text);
  // If the gate says no, its records become the statement's.
  template <class Admit>
  [[nodiscard]] bool admit(Admit ask_gate);
  [[nodiscard]] bool admit_execution(gate::Known& known);
  SQLRETURN proceed(Forward forward);
  SQLRETURN stop();
  void prepare_again();
  SQLRETURN skip_rows();
  bool has_open_cursor() const;
  bool target_kept_statement(SQLRETURN result);
  void cursor_closed();
  SQLRETURN meter_rows(SQLRETURN result, const SQLULEN* counter);
  const SQLULEN* block_counter();
  void meter_result(SQLRETURN result);
  SQLRETURN meter_value(SQLRETURN result, SQLSMALLINT c_type, SQLPOINTER data, SQLLEN capacity,
                        const SQLLEN* length);
  void meter_failure();
  SQLRETURN cap();
  Descriptor* descriptor_for(SQLINTEGER attribute);

  std::shared_ptr<gate::Known> prepared_;
  std::string prepared_text_;  // as it came; kept only where a stop would spoil the target's
  bool prepared_wide_ = false;
  bool sent_prepared_ = false;
  bool unreported_ = false;  // the gate has yet to hear how the execution went
  bool polling_ = false;
  bool has_results_ = false;
  bool rows_pending_ = false;
  std::optional<sql::Diagnostic> stop_;  // repeated until the cursor is closed

  Descriptor own_parameters_;
  Descriptor own_rows_;
  Descriptor declared_parameters_;
  Descriptor declared_rows_;
  Descriptor* parameters_ = &own_parameters_;
  Descriptor* rows_ = &own_rows_;
  bool binds_table_columns_ = false;
  bool scrolls_ = false;  // its rows can be read again after the last
  SQLULEN rows_in_block_ = 0;
  const SQLULEN* counter_ = nullptr;  // of the fetch under way

  gate::Run run_;
};

}  // namespace costfence::odbc
