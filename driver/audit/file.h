// Appends whole lines to a log that other processes share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace costfence::audit {

struct Destination {
  std::string path;             // or "stderr"
  std::uint64_t max_bytes = 0;  // at which the file is renamed and begun anew; zero is never
};

// Throws std::system_error unless lines can be appended.
void open(const Destination& destination);

// A failure is logged, and is no reason to fail a statement.
void append(const Destination& destination, std::string_view line) noexcept;

}  // namespace costfence::audit
