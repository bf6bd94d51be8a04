// Follows the caller's transaction without asking the server.
#pragma once

#include <cstddef>

#include "engines/engine.h"

namespace costfence::gate {

class Transaction {
 public:
  Transaction(engines::Caller& caller, bool autocommit) : caller_(caller), manual_(!autocommit) {}

  bool is_open() const { return depth_ > 0 || ((manual_ || implicit_) && has_work_); }
  // A stop rolled it back, and the application has not yet ended it.
  bool is_lost() const { return lost_; }

  void ran(const engines::Reading& reading, bool succeeded);
  void set_autocommit(bool on);
  void ended();

  // Both roll back on the server. After lose(), the next commit has to fail.
  void roll_back();
  void lose();

 private:
  engines::Caller& caller_;
  bool manual_;
  bool implicit_ = false;
  std::size_t depth_ = 0;  // of BEGIN statements
  bool has_work_ = false;
  bool lost_ = false;
};

}  // namespace costfence::gate
