#include "engines/common_advice.h"

#include <fmt/core.h>

namespace costfence::engines {

std::optional<plan::Advice> too_long(std::string_view text) {
  if (text.size() <= sql::max_statement_bytes) return std::nullopt;
  return plan::Advice{fmt::format("the text is longer than {} MB", sql::max_statement_bytes >> 20),
                      "send it in smaller parts"};
}

std::optional<plan::Advice> too_deep(const sql::Tokens& tokens) {
  if (tokens.nesting() <= sql::max_nesting) return std::nullopt;
  return plan::Advice{fmt::format("parentheses nest deeper than {}", sql::max_nesting),
                      "flatten the statement"};
}

plan::Advice never_closed() {
  return {"a quote, comment or parenthesis is never closed", "close it"};
}

plan::Advice depends_on_earlier_statement() {
  return {"a statement in this batch cannot be planned until an earlier one has run",
          "send these one at a time, or use a CTE"};
}

plan::Advice fails_only_when_inlined() {
  return {
      "it compiles with parameters, but not with their values written in, which is how it is "
      "priced",
      "check that each value suits its column, or write the values as literals"};
}

}  // namespace costfence::engines
