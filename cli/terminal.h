// Colour and width for a terminal; plain, uncut lines for anything else.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace costfence::cli {

enum class Style : std::uint8_t { plain, strong, faint, good, warning, bad, code };

class Terminal {
 public:
  // Describes standard output.
  Terminal();

  std::size_t width() const { return width_; }
  std::string paint(Style style, std::string_view text) const;
  // Whole lines, broken between words. The first starts with `label`, the others under its end.
  std::string paragraph(std::string_view label, std::string_view text,
                        Style style = Style::plain) const;

 private:
  bool colour_;
  std::size_t width_;
};

// Others' text as one line of valid UTF-8 that cannot steer a terminal.
std::string printable(std::string_view text);

// Both take printable text, and count a wide character as two columns.
std::size_t columns_of(std::string_view text);
std::string fit(std::string_view text, std::size_t columns);

void print_error(std::string_view text);

}  // namespace costfence::cli
