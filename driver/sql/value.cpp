#include "sql/value.h"

#include <array>
#include <bit>

#include "support/text.h"

namespace costfence::sql {
namespace {

void append_number(std::string& key, std::uint64_t number) {
  const auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
  key.append(bytes.data(), bytes.size());
}

}  // namespace

std::string types_key(std::span<const Value> values) {
  std::string key;
  for (const Value& value : values) {
    key += static_cast<char>(value.type);
    key += static_cast<char>(value.output);
  }
  return key;
}

void append_contents(std::string& key, std::span<const Value> values) {
  for (const Value& value : values) {
    key += static_cast<char>(value.state);
    key += static_cast<char>(value.scale);
    append_number(key, value.size);
    append_number(key, value.data.size());
    key += value.data;
  }
}

bool is_numeral(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789.eE+-") == std::string_view::npos &&
         parse_number(text).has_value();
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string hex;
  hex.reserve(bytes.size() * 2);
  for (const char byte : bytes) {
    hex += digits[static_cast<unsigned char>(byte) / 16];
    hex += digits[static_cast<unsigned char>(byte) % 16];
  }
  return hex;
}

}  // namespace costfence::sql
