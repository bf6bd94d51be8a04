// One RelOp element of a showplan, by itself.
#pragma once

#include <pugixml.hpp>

#include "plan/plan.h"

namespace costfence::engines::sqlserver {

// The schema puts an operator's details after everything that operators have in common.
inline pugi::xml_node details_of(pugi::xml_node relop) { return relop.last_child(); }

// Leaves out what depends on other operators: parent, children, conditions and own_cost. full_cost
// is the operator's stated I/O and CPU, which a row goal does not scale down.
plan::Node read_operator(pugi::xml_node relop);

// Whether the operator is the spool that drives a recursive CTE.
bool is_recursion(pugi::xml_node relop);

// The attribute as a number that is not negative, if it is one.
std::optional<double> read_amount(pugi::xml_node element, const char* attribute);

}  // namespace costfence::engines::sqlserver
