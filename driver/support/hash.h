#pragma once

#include <string>
#include <string_view>

namespace costfence {

// Sixteen hex digits that are the same in every process and release. No defence against forgery.
std::string short_hash(std::string_view bytes);

}  // namespace costfence
