// The driver's own log: off unless COSTFENCE_LOG names a file or "stderr". Errors also go to
// syslog. Callers pass no connection string, statement text or bound value.
#pragma once

#include <string_view>

namespace costfence::log {

void info(std::string_view message) noexcept;
void error(std::string_view message) noexcept;

}  // namespace costfence::log
