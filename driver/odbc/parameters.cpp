#include "odbc/parameters.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "odbc/c_types.h"
#include "odbc/connection.h"
#include "support/text.h"

namespace costfence::odbc {
namespace {

using State = sql::Value::State;

// No index key is this long, so such a value says nothing that its type does not.
constexpr SQLLEN max_value_bytes = SQLLEN{1} << 20;

// The driver knows it however it was given: in the binding, in the descriptor, or by the server.
std::string table_type_name(const Descriptor& implementation, std::size_t index) {
  constexpr SQLSMALLINT schema_field = 1226;  // SQL_CA_SS_SCHEMA_NAME
  constexpr SQLSMALLINT type_field = 1227;    // SQL_CA_SS_TYPE_NAME
  const auto read = [&](SQLSMALLINT field) {
    std::array<SQLWCHAR, 256> name{};
    if (const auto get = implementation.api->SQLGetDescFieldW) {
      get(implementation.target, static_cast<SQLSMALLINT>(index + 1), field, name.data(),
          sizeof name - sizeof(SQLWCHAR), nullptr);
    }
    return target::text_of(name.data(), SQL_NTS);
  };
  const std::string schema = read(schema_field);
  const std::string name = read(type_field);
  return schema.empty() || name.empty() ? name : schema + '.' + name;
}

std::string wide_text(const char* data, SQLLEN bytes) {
  std::u16string units;  // copied, since row-wise buffers need not be aligned
  if (bytes == SQL_NTS) {
    for (bytes = 0; data[bytes] != 0 || data[bytes + 1] != 0;) bytes += sizeof(char16_t);
  }
  units.resize(static_cast<std::size_t>(bytes) / sizeof(char16_t));
  std::memcpy(units.data(), data, units.size() * sizeof(char16_t));
  return to_utf8(units);
}

void read_contents(sql::Value& value, const BoundRow& row, const Record& buffer,
                   SQLSMALLINT sql_type) {
  const auto indicator = row.length(buffer.indicator);
  if (indicator == SQL_NULL_DATA) {
    value.state = State::null;
    return;
  }
  const SQLLEN length = row.length(buffer.length).value_or(SQL_NTS);
  // With data at execution, the pointer is only a token.
  const bool absent = length == SQL_DATA_AT_EXEC || length <= SQL_LEN_DATA_AT_EXEC_OFFSET ||
                      indicator == SQL_DEFAULT_PARAM;
  if (absent || buffer.data == nullptr) return;

  const SQLSMALLINT c_type = actual_c_type(buffer.type, sql_type);
  const std::size_t size = fixed_size(c_type);
  const char* const data =
      row.locate(buffer.data, size > 0 ? size : static_cast<std::size_t>(buffer.capacity));
  if (size > 0) {
    value.data = fixed_value(c_type, data, buffer.scale);
  } else if (length > max_value_bytes || (length < 0 && length != SQL_NTS)) {
    return;
  } else if (c_type == SQL_C_CHAR) {
    value.data = target::text_of(reinterpret_cast<const SQLCHAR*>(data), length);
  } else if (c_type == SQL_C_WCHAR) {
    value.data = wide_text(data, length);
  } else {
    const bool takes_bytes = value.type >= sql::Type::text && value.type <= sql::Type::binary;
    if (c_type != SQL_C_BINARY || !takes_bytes || length < 0) return;
    value.data.assign(data, static_cast<std::size_t>(length));
    value.state = State::bytes;
    return;
  }
  value.state = State::text;
}

enum class Detail : std::uint8_t { types, contents };

sql::Values read_set(const Descriptor& application, const Descriptor& implementation,
                     std::size_t set, std::size_t count, Detail detail) {
  const Bindings& bindings = application.bindings;
  if (bindings.operations != nullptr && bindings.operations[set] == SQL_PARAM_IGNORE) return {};
  const auto& declared = implementation.bindings.records;
  const BoundRow row(
      bindings, set,
      bindings.array_size > 1 || application.connection.offsets_lone_parameter_set());
  sql::Values values(count);
  // Named parameters go to a procedure by name, not by position.
  if (std::ranges::any_of(declared, &Record::named)) return values;
  for (std::size_t i = 0; i < std::min({count, declared.size(), bindings.records.size()}); ++i) {
    sql::Value& value = values[i];
    value.type = plain_type(declared[i].type);
    value.size = declared[i].size;
    value.scale = declared[i].scale.value_or(0);
    value.output = declared[i].direction != SQL_PARAM_INPUT;
    if (value.type == sql::Type::table) {
      value.data = table_type_name(implementation, i);
    } else if (!value.output || declared[i].direction == SQL_PARAM_INPUT_OUTPUT) {
      value.output = false;
      if (detail == Detail::contents)
        read_contents(value, row, bindings.records[i], declared[i].type);
    }
  }
  return values;
}

}  // namespace

sql::Parameters bound_parameters(const Descriptor& application, const Descriptor& implementation) {
  return {.bound = application.bindings.records.size(),
          .sets = application.bindings.array_size,
          .read =
              [&](std::size_t set, std::size_t count) {
                return read_set(application, implementation, set, count, Detail::contents);
              },
          .read_types =
              [&](std::size_t set, std::size_t count) {
                return read_set(application, implementation, set, count, Detail::types);
              }};
}

}  // namespace costfence::odbc
