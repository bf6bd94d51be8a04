// The lines of files of any size, in constant memory, with a progress bar on a terminal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace costfence::cli {

// This many bytes past the end of a line's text may be read.
constexpr std::size_t line_padding = 64;

struct Line {
  std::string_view text;  // without BOM or line feed, and cut at 4 MB
  std::string_view file;
  std::uint64_t number = 0;
};

// "-" is standard input. A file that is named twice is read once. Throws std::system_error.
void read_lines(std::span<const std::string> files,
                const std::function<void(const Line&)>& on_line);

}  // namespace costfence::cli
