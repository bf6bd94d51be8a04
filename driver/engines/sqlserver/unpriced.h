// Statements whose work no plan shows, and what to tell the agent about each.
#pragma once

#include <optional>

#include "plan/advice.h"
#include "sql/tokens.h"

namespace costfence::engines::sqlserver {

// None for a statement that is free, that has a plan, or that is not known at all.
std::optional<plan::Advice> why_unpriced(const sql::Tokens& tokens, sql::Range statement);

plan::Advice unknown_statement(std::string_view opening);
plan::Advice text_built_at_run_time();

}  // namespace costfence::engines::sqlserver
