#pragma once

#include <string>

namespace costfence::gate {

// Who is asking, as the operator has set it. Nothing in a statement can change it.
struct Identity {
  std::string dsn;  // empty for a connection without one
  std::string agent;
  std::string run;  // may be empty
};

}  // namespace costfence::gate
