// One statement element of a showplan, by itself.
#pragma once

#include <optional>
#include <pugixml.hpp>

#include "plan/advice.h"

namespace costfence::engines::sqlserver {

enum class Work {
  none,        // SET, transaction control, PRINT, or a mere holder of other statements
  query,       // what it does is in its operators, if it has any
  definition,  // changes the schema, at no cost that depends on rows
};

struct ShownStatement {
  Work work = Work::none;
  std::optional<plan::Advice> unpriced;
};

// Statements nested in this one are not looked at.
ShownStatement read_statement(pugi::xml_node statement);

}  // namespace costfence::engines::sqlserver
