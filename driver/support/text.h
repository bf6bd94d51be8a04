// Text helpers. Strings are UTF-8 unless their type says otherwise.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace costfence {

constexpr char to_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_ascii_letter(char c) { return to_upper(c) >= 'A' && to_upper(c) <= 'Z'; }
constexpr bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

// Case is folded for ASCII letters only, whatever the process locale.
constexpr bool same_letters(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (to_upper(a[i]) != to_upper(b[i])) return false;
  }
  return true;
}
std::string upper(std::string_view text);
std::string lower(std::string_view text);
std::string_view trim(std::string_view text);

// Ill-formed input becomes U+FFFD.
std::string to_utf8(std::u16string_view text);
std::u16string to_utf16(std::string_view text);
bool is_utf8(std::string_view text);

// `text` between `open` and `close`, with each `close` inside it doubled.
std::string enclose(std::string_view text, char open, char close);
// The reverse of enclose(). The last character is taken to be the closing one.
std::string unenclose(std::string_view quoted);

// One line of valid UTF-8 of at most `max_bytes`, ending in "..." where it was cut. Control and
// invisible formatting characters become spaces.
std::string one_line(std::string_view text, std::size_t max_bytes);

// A finite number that fills all of `text`, in any process locale.
std::optional<double> parse_number(std::string_view text);

// The variable's value, unless it is unset or empty.
std::optional<std::string> environment(const char* name);

// Throws std::system_error, which names the file.
std::string read_file(const std::string& path, std::size_t max_bytes);

}  // namespace costfence
