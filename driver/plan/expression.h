// A condition in a plan, and the comparisons that it is made of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plan/names.h"

namespace costfence::plan {

struct Term {
  enum class Kind : std::uint8_t {
    all,         // AND
    any,         // OR
    comparison,  // `text` is =, <>, <, <=, >, >=, LIKE, IN, IS and so on
    function,    // `text` is its name as a user writes it, in capitals
    arithmetic,
    cast,        // `text` is the type
    conversion,  // a cast that the server added
    column,
    constant,  // `text` is the value, without quotes
    other,     // a parameter, for one; `text` is its name
  };

  Kind kind = Kind::other;
  std::string text;
  Column column;
  std::size_t end = 0;  // the index after its last operand
};

// Each term is followed by its operands. Several outermost terms must all hold.
using Expression = std::vector<Term>;

// Engines stop reading a condition here: the start of a long list says as much as the rest.
constexpr std::size_t max_terms = 512;

// One column's part in one comparison.
struct Condition {
  // What stands between the column and the comparison.
  struct Wrapper {
    Term::Kind kind;
    std::string name;
    std::vector<std::string> arguments;  // those that are constants
    bool innermost = true;               // nothing else stands between it and the column
    std::size_t variables = 0;           // how many arguments are not constants
  };

  Column column;
  std::optional<Wrapper> wrapper;
  std::string comparison;  // as if the column stood on the left
  std::optional<std::string> constant;
  std::string parameter;
  std::optional<Column> other_column;
  bool alternative = false;  // joined by OR to a condition on another column
  bool under_or = false;     // joined by OR to any condition

  bool joins() const { return other_column && !other_column->same_source(column); }
  bool has_leading_wildcard() const;
};

std::vector<Condition> conditions_of(const Expression& expression);

}  // namespace costfence::plan
