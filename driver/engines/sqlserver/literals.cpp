#include "engines/sqlserver/literals.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace costfence::engines::sqlserver {
namespace {

using sql::Type;
using State = sql::Value::State;

std::string sized(std::string_view type, const sql::Value& value, std::size_t longest) {
  const std::size_t size = std::max(value.size, value.data.size());
  if (value.size == 0 || size > longest) return fmt::format("{}(max)", type);
  return fmt::format("{}({})", type, size);
}

bool is_number(Type type) { return type <= Type::decimal; }

// Drivers may stop at a NUL, and the server drops a backslash that ends a line.
bool survives_quoting(std::string_view text) {
  constexpr auto npos = std::string_view::npos;
  return text.find('\0') == npos && text.find("\\\n") == npos && text.find("\\\r") == npos &&
         is_utf8(text);
}

std::string text_in_hex(const sql::Value& value) {
  if (value.type != Type::national_text) return "0x" + sql::to_hex(value.data);
  std::string little_endian;
  for (const char16_t unit : to_utf16(value.data)) {
    little_endian += {static_cast<char>(unit & 0xFF), static_cast<char>(unit >> 8)};
  }
  return "0x" + sql::to_hex(little_endian);
}

// A table type's name, such as dbo.ids, with each part bracketed.
std::string table_type(std::string_view name) {
  const auto dot = name.find('.');
  if (dot == std::string_view::npos) return enclose(name, '[', ']');
  return enclose(name.substr(0, dot), '[', ']') + '.' + enclose(name.substr(dot + 1), '[', ']');
}

}  // namespace

std::string type_name(const sql::Value& value) {
  switch (value.type) {
    case Type::boolean:
      return "bit";
    case Type::tinyint:
      return "tinyint";
    case Type::smallint:
      return "smallint";
    case Type::integer:
      return "int";
    case Type::bigint:
      return "bigint";
    case Type::real:
      return "real";
    case Type::double_precision:
      return "float";
    case Type::decimal: {
      const int precision = value.size == 0 || value.size > 38 ? 38 : static_cast<int>(value.size);
      return fmt::format("decimal({},{})", precision, std::clamp(value.scale, 0, precision));
    }
    case Type::text:
      return sized("varchar", value, 8000);
    case Type::binary:
      return sized("varbinary", value, 8000);
    case Type::date:
      return "date";
    case Type::time:
      return "time";
    case Type::timestamp:
      return "datetime2";
    case Type::timestamp_with_offset:
      return "datetimeoffset";
    case Type::guid:
      return "uniqueidentifier";
    case Type::table:
      return table_type(value.data);
    case Type::national_text:
    case Type::other:
      break;
  }
  return sized("nvarchar", value, 4000);
}

std::optional<std::string> bare_literal(const sql::Value& value) {
  if (value.state == State::unknown || value.output) return std::nullopt;
  if (value.state == State::null) return "NULL";
  if (value.state == State::bytes) return "0x" + sql::to_hex(value.data);
  if (is_number(value.type) && sql::is_numeral(value.data)) return value.data;
  if (!survives_quoting(value.data)) return std::nullopt;
  const bool national = value.type == Type::national_text || value.type == Type::other;
  return fmt::format("{}{}", national ? "N" : "", enclose(value.data, '\'', '\''));
}

std::optional<std::string> typed_literal(const sql::Value& value) {
  if (value.state == State::unknown || value.output || value.type == Type::table) {
    return std::nullopt;
  }
  auto literal = bare_literal(value);
  const bool text = value.type == Type::text || value.type == Type::national_text;
  const bool small_count = value.type == Type::integer && !value.data.empty() &&
                           value.data.size() < 10 && std::ranges::all_of(value.data, is_digit);
  if (literal && value.state == State::text && (text || small_count)) return literal;
  return fmt::format("CAST({} AS {})", literal ? *literal : text_in_hex(value), type_name(value));
}

}  // namespace costfence::engines::sqlserver
