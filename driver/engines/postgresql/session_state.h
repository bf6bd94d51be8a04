// The caller's settings that decide what a statement's names and literals mean.
#pragma once

#include <string>
#include <string_view>

#include "engines/engine.h"

namespace costfence::engines::postgresql {

// Whether side connections are given the caller's value of this setting.
bool is_mirrored(std::string_view setting);

// A function or a rollback can change a setting unseen, so they are read from the server, once at
// the start and again whenever a statement may have touched them.
class SessionState {
 public:
  // Throws sql::Error.
  explicit SessionState(Caller& caller);

  void may_have_changed() { stale_ = true; }
  // Whether they may have changed since refresh(), or may yet with the end of the transaction.
  bool is_provisional() const { return stale_; }
  // Throws sql::Error, as any statement would at this point.
  void refresh();

  // SET statements that make another connection of the same login alike.
  const std::string& script() const { return script_; }
  bool strings_conform() const { return strings_conform_; }
  const std::string& backend() const { return backend_; }

 private:
  void read(const std::vector<target::Result>& shown);

  Caller& caller_;
  bool forces_custom_plans_;
  std::string script_;
  std::string backend_;  // its process id
  bool strings_conform_ = true;
  bool stale_ = false;
};

}  // namespace costfence::engines::postgresql
