// The caller's settings that decide what a statement's names and literals mean.
#pragma once

#include <string>

#include "engines/engine.h"

namespace costfence::engines::postgresql {

// A function or a rollback can change a setting unseen, so they are read from the server, once at
// the start and again whenever a statement may have touched them.
class SessionState {
 public:
  // Throws sql::Error.
  explicit SessionState(Caller& caller);

  void may_have_changed() { stale_ = true; }
  // Throws sql::Error, as any statement would at this point.
  void refresh();

  // SET statements that make another connection of the same login alike.
  const std::string& script() const { return script_; }
  bool strings_conform() const { return strings_conform_; }
  const std::string& backend() const { return backend_; }

 private:
  void read(const std::vector<target::Result>& shown);

  Caller& caller_;
  std::string script_;
  std::string backend_;  // its process id
  bool strings_conform_ = true;
  bool stale_ = false;
};

}  // namespace costfence::engines::postgresql
