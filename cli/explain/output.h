// The two forms in which `explain` prints a preview.
#pragma once

#include <string>

#include "cli/terminal.h"
#include "gate/gate.h"

namespace costfence::cli {

std::string as_text(const gate::Preview& preview, const Terminal& terminal, bool whole_plan);
std::string as_json(const gate::Preview& preview);

// False where a cost of zero would only mean that there is no price.
inline bool has_price(const gate::Verdict& verdict, const policy::Settings& settings) {
  if (settings.engine == policy::Engine::none) return false;
  return verdict.cost > 0 || (!verdict.unpriced && !verdict.refuses());
}

}  // namespace costfence::cli
