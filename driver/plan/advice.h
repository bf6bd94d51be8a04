#pragma once

#include <string>

namespace costfence::plan {

// What an agent is told. Each part is a clause without its final full stop, and follows "Cause: "
// or "Fix: ".
struct Advice {
  std::string cause;
  std::string fix;

  bool operator==(const Advice&) const = default;
};

}  // namespace costfence::plan
