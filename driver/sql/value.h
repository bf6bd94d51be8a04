// A bound parameter, free of ODBC's types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace costfence::sql {

// The SQL type that the application asked for, whichever C type held the value.
enum class Type : std::uint8_t {
  boolean,
  tinyint,
  smallint,
  integer,
  bigint,
  real,
  double_precision,
  decimal,
  text,
  national_text,
  binary,
  date,
  time,
  timestamp,
  timestamp_with_offset,
  guid,
  table,
  other,
};

struct Value {
  enum class State : std::uint8_t {
    unknown,  // does not exist yet: sent at execution, an output, or a table
    null,
    text,   // `data` is UTF-8; numbers and times are in their ISO forms
    bytes,  // `data` is binary
  };

  State state = State::unknown;
  Type type = Type::other;
  bool output = false;
  int scale = 0;
  std::size_t size = 0;  // length or precision; zero is unbounded
  std::string data;      // for a table, the name of its type

  bool operator==(const Value&) const = default;
};

using Values = std::vector<Value>;

// The parameter sets of one execution. Sets are read on demand: an array can be large.
struct Parameters {
  std::size_t bound = 0;  // how many parameters the application has bound
  std::size_t sets = 1;
  // The first `count` values of a set; none if the application told the driver to skip the set.
  std::function<Values(std::size_t set, std::size_t count)> read;
  // The same with every value unknown, which spares copying long ones.
  std::function<Values(std::size_t set, std::size_t count)> read_types;
};

// Bytes that differ whenever the values' types do, or the values themselves.
std::string types_key(std::span<const Value> values);
void append_contents(std::string& key, std::span<const Value> values);

// Whether `text` is a sign, digits, a fraction and an exponent, and nothing else.
bool is_numeral(std::string_view text);

std::string to_hex(std::string_view bytes);

}  // namespace costfence::sql
