// Follows the caller's transaction without asking the server.
#pragma once

#include <cstddef>

#include "engines/engine.h"

namespace costfence::gate {

class Transaction {
 public:
  explicit Transaction(engines::Caller& caller) : caller_(caller) {}

  bool is_open() const { return depth_ > 0 || (is_implicit() && has_work_); }
  // Otherwise each statement is committed by itself, unless a BEGIN came before it.
  bool is_implicit() const { return !caller_.autocommit || implicit_; }
  // Whether it holds a write that the application was told had succeeded.
  bool has_writes() const { return has_writes_; }
  // A stop rolled it back, and the application has not yet ended it.
  bool is_lost() const { return lost_; }

  void ran(const engines::Reading& reading, bool succeeded);
  // Any call that reaches the server may make the driver begin one.
  void touched() { caller_.in_transaction |= !caller_.autocommit; }
  void set_autocommit(bool on);
  void ended();

  // Returns whether the server is known to have had a transaction.
  bool roll_back();
  // After this, the next commit has to fail.
  void mark_lost() { lost_ = true; }

 private:
  engines::Caller& caller_;
  bool implicit_ = false;
  std::size_t depth_ = 0;  // of BEGIN statements
  bool has_writes_ = false;
  bool has_work_ = false;
  bool lost_ = false;
};

}  // namespace costfence::gate
