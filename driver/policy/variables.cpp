#include "policy/variables.h"

#include <algorithm>

#include "support/text.h"

namespace costfence::policy {

const std::optional<std::string>& Variables::get(const std::string& name) {
  return seen_.try_emplace(name, environment(name.c_str())).first->second;
}

bool Variables::unchanged() const {
  return std::ranges::all_of(
      seen_, [](const auto& seen) { return environment(seen.first.c_str()) == seen.second; });
}

}  // namespace costfence::policy
