#pragma once

#include <string>

namespace costfence::net {

// Posts `json` from another thread, and tries again for a while if that fails. Returns at once.
// Failures are logged, without the address, which is a secret.
void post_in_background(std::string url, std::string json);

}  // namespace costfence::net
