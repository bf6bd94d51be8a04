// Reasons for having no price that every dialect knows.
#pragma once

#include <optional>
#include <string_view>

#include "plan/advice.h"
#include "sql/tokens.h"

namespace costfence::engines {

// Why a text is not read at all.
std::optional<plan::Advice> too_long(std::string_view text);
std::optional<plan::Advice> too_deep(const sql::Tokens& tokens);

plan::Advice never_closed();
plan::Advice depends_on_earlier_statement();
plan::Advice fails_only_when_inlined();

}  // namespace costfence::engines
