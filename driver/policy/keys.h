// The keys that an entry can have.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/settings.h"

namespace costfence::policy {

class Field;

bool is_key(std::string_view name);
// Overrides `settings` with each key of the block. Throws Error.
void read_settings(const Field& block, Settings& settings);

struct ShownKey {
  std::string_view name;
  std::optional<std::string> value;  // as YAML, without any secret; none if it is not set
};

// Every key, in the order of the manual.
std::vector<ShownKey> show(const Settings& settings);
std::string hash_of(const Settings& settings);

std::string_view name_of(Engine engine);

}  // namespace costfence::policy
