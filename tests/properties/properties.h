// What must hold for any input. Fuzzers feed these; the unit tests feed them seeded random text.
// Each throws Violation.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace costfence::properties {

struct Violation : std::logic_error {
  using std::logic_error::logic_error;
};

inline void require(bool holds, const char* property) {
  if (!holds) throw Violation(property);
}

void lexer(std::string_view text);
void inlining(std::string_view bytes);
void connection_string(std::string_view text);
void plan_reader(std::string_view bytes);
void postgresql(std::string_view text);

}  // namespace costfence::properties
