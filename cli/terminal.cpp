#include "cli/terminal.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cstdio>
#include <cwchar>
#include <limits>

#include "support/text.h"

namespace costfence::cli {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
constexpr std::size_t widest_prose = 100;

std::size_t output_width() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return unlimited;
  return size.ws_col > 0 ? size.ws_col : 80;
}

struct Extent {
  std::size_t bytes = 0;
  std::size_t columns = 0;
};

// The longest start of `text` that fits.
Extent measure(std::string_view text, std::size_t max_columns) {
  // For this thread and moment only: drivers convert text by the process's locale.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  Extent extent;
  while (extent.bytes < text.size()) {
    const std::string_view rest = text.substr(extent.bytes);
    wchar_t character = L'?';
    std::mbstate_t state{};
    const std::size_t bytes = std::mbrtowc(&character, rest.data(), rest.size(), &state);
    const int columns = wcwidth(character);
    const std::size_t total = extent.columns + (columns < 0 ? 1 : columns);
    if (total > max_columns) break;
    extent = {extent.bytes + (bytes == 0 || bytes > rest.size() ? 1 : bytes), total};
  }
  uselocale(previous);
  return extent;
}

}  // namespace

Terminal::Terminal()
    : colour_(isatty(STDOUT_FILENO) == 1 && !environment("NO_COLOR") &&
              environment("TERM") != "dumb"),
      width_(output_width()) {}

std::string Terminal::paint(Style style, std::string_view text) const {
  constexpr std::array codes{"", "1", "2", "1;32", "1;33", "1;31", "36"};
  if (!colour_ || style == Style::plain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(style)), text);
}

std::string Terminal::paragraph(std::string_view label, std::string_view text, Style style) const {
  const std::size_t indent = columns_of(label);
  const std::size_t room =
      width_ == unlimited ? unlimited : std::max(std::min(width_, widest_prose), indent) - indent;
  const std::string clean = printable(text);
  std::string lines;
  for (std::string_view rest = trim(clean); !rest.empty();) {
    std::size_t end = measure(rest, room).bytes;
    if (end < rest.size()) {
      // A word that is too long stays whole, so that it can be copied.
      const std::size_t space = rest.rfind(' ', end);
      end = std::min(space == std::string_view::npos ? rest.find(' ') : space, rest.size());
    }
    lines += lines.empty() ? std::string(label) : std::string(indent, ' ');
    lines += paint(style, rest.substr(0, end)) + '\n';
    rest = trim(rest.substr(end));
  }
  return lines;
}

std::string printable(std::string_view text) { return one_line(text, unlimited); }

std::size_t columns_of(std::string_view text) { return measure(text, unlimited).columns; }

std::string fit(std::string_view text, std::size_t columns) {
  if (measure(text, columns).bytes == text.size()) return std::string(text);
  if (columns == 0) return {};
  return fmt::format("{}…", text.substr(0, measure(text, columns - 1).bytes));
}

void print_error(std::string_view text) {
  std::fprintf(stderr, "costfence: %s\n", printable(text).c_str());
}

}  // namespace costfence::cli
