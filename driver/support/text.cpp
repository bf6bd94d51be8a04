#include "support/text.h"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <numeric>
#include <system_error>

namespace costfence {
namespace {

constexpr char32_t replacement_character = 0xFFFD;

bool is_invisible(char32_t c) {
  return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x200B && c <= 0x200F) ||
         (c >= 0x2028 && c <= 0x202E) || (c >= 0x2060 && c <= 0x2069) || c == 0xFEFF ||
         (c >= 0xE0000 && c <= 0xE007F);
}

// Writing through a pointer is several times faster than the library's own appending forms.
std::string well_formed(std::string_view text) {
  std::string result(3 * text.size(), '\0');
  result.erase(utf8::replace_invalid(text.begin(), text.end(), result.begin()), result.end());
  return result;
}

}  // namespace

std::string upper(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), to_upper);
  return result;
}

std::string lower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), to_lower);
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string to_utf8(std::u16string_view text) {
  std::string result;
  if (std::reduce(text.begin(), text.end(), char16_t{0}, std::bit_or<char16_t>()) < 0x80) {
    result.resize(text.size());
    std::ranges::transform(text, result.begin(), [](char16_t unit) { return char(unit); });
    return result;
  }
  // The library's own UTF-16 loop throws on half a surrogate pair, which SQL Server accepts.
  result.reserve(text.size() + text.size() / 2);
  for (std::size_t i = 0; i < text.size(); ++i) {
    char32_t c = text[i];
    if ((c & 0xFC00) == 0xD800 && i + 1 < text.size() && (text[i + 1] & 0xFC00) == 0xDC00) {
      c = 0x10000 + ((c & 0x3FF) << 10) + (text[++i] & 0x3FF);
    } else if ((c & 0xF800) == 0xD800) {
      c = replacement_character;
    }
    utf8::unchecked::append(c, std::back_inserter(result));
  }
  return result;
}

std::u16string to_utf16(std::string_view text) {
  const std::string valid = well_formed(text);
  std::u16string result(valid.size(), u'\0');
  result.erase(utf8::unchecked::utf8to16(valid.begin(), valid.end(), result.begin()), result.end());
  return result;
}

bool is_utf8(std::string_view text) { return utf8::is_valid(text); }

std::string enclose(std::string_view text, char open, char close) {
  std::string result(1, open);
  for (const char c : text) {
    if (c == close) result += c;
    result += c;
  }
  result += close;
  return result;
}

std::string unenclose(std::string_view quoted) {
  std::string result;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    result += quoted[i];
    if (quoted[i] == quoted.back()) ++i;
  }
  return result;
}

std::string one_line(std::string_view text, std::size_t max_bytes) {
  constexpr std::string_view ellipsis = "...";
  // A character shrinks from four bytes to one at the most, so the rest cannot show.
  if (text.size() / 4 > max_bytes) text = text.substr(0, (max_bytes + 1) * 4);
  std::string line = well_formed(text);
  auto written = line.begin();
  for (auto read = line.begin(); read != line.end();) {
    const char32_t c = utf8::unchecked::next(read);
    written = utf8::unchecked::append(is_invisible(c) ? U' ' : c, written);
  }
  line.erase(written, line.end());
  if (line.size() <= max_bytes) return line;
  if (max_bytes < ellipsis.size()) return {};
  std::size_t end = max_bytes - ellipsis.size();
  while (end > 0 && (line[end] & 0xC0) == 0x80) --end;
  line.resize(end);
  return line += ellipsis;
}

std::optional<double> parse_number(std::string_view text) {
  double value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc{} || end != last || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<std::string> environment(const char* name) {
  const char* const value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::string read_file(const std::string& path, std::size_t max_bytes) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw std::system_error(errno, std::generic_category(), path);
  std::string content;
  std::array<char, 16384> block;
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    content.append(block.data(), count);
    if (content.size() > max_bytes) {
      throw std::system_error(EFBIG, std::generic_category(),
                              fmt::format("{} (the limit is {} bytes)", path, max_bytes));
    }
  }
  if (std::ferror(file.get()) != 0) throw std::system_error(errno, std::generic_category(), path);
  return content;
}

}  // namespace costfence
