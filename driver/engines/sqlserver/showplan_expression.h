// The conditions and columns in a showplan's operators.
#pragma once

#include <pugixml.hpp>
#include <string_view>
#include <unordered_map>

#include "plan/plan.h"

namespace costfence::engines::sqlserver {

// What names such as Expr1002 stand for in one QueryPlan.
using Definitions = std::unordered_map<std::string_view, pugi::xml_node>;

// A name without its brackets.
std::string read_name(pugi::xml_node element, const char* attribute);
plan::Table read_table_name(pugi::xml_node element);

// Fills in the node's filter, key and columns from the element that holds an operator's details.
void read_conditions(pugi::xml_node details, const Definitions& definitions, plan::Node& node);

}  // namespace costfence::engines::sqlserver
