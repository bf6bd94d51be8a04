#include "odbc/c_types.h"

#include <fmt/format.h>

#include <cstring>

namespace costfence::odbc {
namespace {

constexpr SQLSMALLINT sql_ss_table = -153;
constexpr SQLSMALLINT sql_ss_time2 = -154;
constexpr SQLSMALLINT sql_ss_timestampoffset = -155;
constexpr SQLSMALLINT sql_c_ss_time2 = 0x4000;
constexpr SQLSMALLINT sql_c_ss_timestampoffset = 0x4001;

struct Time2 {
  SQL_TIME_STRUCT time;
  SQLUINTEGER fraction;
};
struct TimestampOffset {
  SQL_TIMESTAMP_STRUCT timestamp;
  SQLSMALLINT hours;
  SQLSMALLINT minutes;
};

// Calls `visit` with a value of the type that `c_type` stands for, if its size is fixed.
template <class Visit>
void with_fixed_type(SQLSMALLINT c_type, Visit visit) {
  switch (c_type) {
    case SQL_C_BIT:
    case SQL_C_UTINYINT:
      return visit(std::uint8_t{});
    case SQL_C_TINYINT:
    case SQL_C_STINYINT:
      return visit(std::int8_t{});
    case SQL_C_SHORT:
    case SQL_C_SSHORT:
      return visit(std::int16_t{});
    case SQL_C_USHORT:
      return visit(std::uint16_t{});
    case SQL_C_LONG:
    case SQL_C_SLONG:
      return visit(std::int32_t{});
    case SQL_C_ULONG:
      return visit(std::uint32_t{});
    case SQL_C_SBIGINT:
      return visit(std::int64_t{});
    case SQL_C_UBIGINT:
      return visit(std::uint64_t{});
    case SQL_C_FLOAT:
      return visit(float{});
    case SQL_C_DOUBLE:
      return visit(double{});
    case SQL_C_NUMERIC:
      return visit(SQL_NUMERIC_STRUCT{});
    case SQL_C_DATE:
    case SQL_C_TYPE_DATE:
      return visit(SQL_DATE_STRUCT{});
    case SQL_C_TIME:
    case SQL_C_TYPE_TIME:
      return visit(SQL_TIME_STRUCT{});
    case SQL_C_TIMESTAMP:
    case SQL_C_TYPE_TIMESTAMP:
      return visit(SQL_TIMESTAMP_STRUCT{});
    case SQL_C_GUID:
      return visit(SQLGUID{});
    case sql_c_ss_time2:
      return visit(Time2{});
    case sql_c_ss_timestampoffset:
      return visit(TimestampOffset{});
    default:
      return;
  }
}

std::string fraction(SQLUINTEGER nanoseconds) {
  std::string digits = fmt::format(".{:07}", nanoseconds / 100);
  digits.erase(digits.find_last_not_of(".0") + 1);
  return digits;
}

template <class Number>
requires std::is_arithmetic_v<Number> std::string spell(Number number) {
  return fmt::to_string(number);
}
std::string spell(const SQL_DATE_STRUCT& date) {
  return fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
}
std::string spell(const SQL_TIME_STRUCT& time) {
  return fmt::format("{:02}:{:02}:{:02}", time.hour, time.minute, time.second);
}
std::string spell(const Time2& time) { return spell(time.time) + fraction(time.fraction); }
// With the T, it reads the same under every DATEFORMAT.
std::string spell(const SQL_TIMESTAMP_STRUCT& at) {
  return fmt::format("{}T{}", spell(SQL_DATE_STRUCT{at.year, at.month, at.day}),
                     spell(Time2{{at.hour, at.minute, at.second}, at.fraction}));
}
std::string spell(const TimestampOffset& at) {
  return fmt::format("{}{}{:02}:{:02}", spell(at.timestamp),
                     at.hours < 0 || at.minutes < 0 ? '-' : '+', std::abs(at.hours),
                     std::abs(at.minutes));
}
std::string spell(const SQLGUID& guid) {
  return fmt::format("{:08X}-{:04X}-{:04X}-{:02X}-{:02X}", guid.Data1, guid.Data2, guid.Data3,
                     fmt::join(guid.Data4, guid.Data4 + 2, ""),
                     fmt::join(guid.Data4 + 2, guid.Data4 + 8, ""));
}
std::string spell(const SQL_NUMERIC_STRUCT& number) {
  __uint128_t magnitude = 0;
  for (int i = SQL_MAX_NUMERIC_LEN - 1; i >= 0; --i) magnitude = magnitude << 8 | number.val[i];
  const auto places = static_cast<std::size_t>(std::abs(number.scale));
  std::string digits = fmt::format("{:0{}}", magnitude, number.scale > 0 ? places + 1 : 1);
  if (number.scale > 0) digits.insert(digits.size() - places, 1, '.');
  if (number.scale < 0) digits.append(places, '0');
  return fmt::format("{}{}", number.sign == 0 ? "-" : "", digits);
}

}  // namespace

sql::Type plain_type(SQLSMALLINT sql_type) {
  using enum sql::Type;
  switch (sql_type) {
    case SQL_BIT:
      return boolean;
    case SQL_TINYINT:
      return tinyint;
    case SQL_SMALLINT:
      return smallint;
    case SQL_INTEGER:
      return integer;
    case SQL_BIGINT:
      return bigint;
    case SQL_REAL:
      return real;
    case SQL_FLOAT:
    case SQL_DOUBLE:
      return double_precision;
    case SQL_NUMERIC:
    case SQL_DECIMAL:
      return decimal;
    case SQL_CHAR:
    case SQL_VARCHAR:
    case SQL_LONGVARCHAR:
      return text;
    case SQL_WCHAR:
    case SQL_WVARCHAR:
    case SQL_WLONGVARCHAR:
      return national_text;
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY:
      return binary;
    case SQL_DATE:
    case SQL_TYPE_DATE:
      return date;
    case SQL_TIME:
    case SQL_TYPE_TIME:
    case sql_ss_time2:
      return time;
    case SQL_TIMESTAMP:
    case SQL_TYPE_TIMESTAMP:
      return timestamp;
    case sql_ss_timestampoffset:
      return timestamp_with_offset;
    case SQL_GUID:
      return guid;
    case sql_ss_table:
      return table;
    default:
      return other;
  }
}

SQLSMALLINT actual_c_type(SQLSMALLINT c_type, SQLSMALLINT sql_type) {
  if (c_type != SQL_C_DEFAULT && c_type != SQL_C_BINARY) return c_type;
  if (sql_type == sql_ss_time2) return sql_c_ss_time2;
  if (sql_type == sql_ss_timestampoffset) return sql_c_ss_timestampoffset;
  if (c_type == SQL_C_BINARY) return c_type;
  switch (plain_type(sql_type)) {
    case sql::Type::text:
    case sql::Type::decimal:
      return SQL_C_CHAR;
    case sql::Type::national_text:
      return SQL_C_WCHAR;
    case sql::Type::binary:
      return SQL_C_BINARY;
    case sql::Type::double_precision:
      return SQL_C_DOUBLE;
    case sql::Type::bigint:  // text in ODBC 2, an integer in ODBC 3
    case sql::Type::other:
      return SQL_C_DEFAULT;
    default:
      return sql_type;  // the other C types share their SQL type's number
  }
}

std::size_t fixed_size(SQLSMALLINT c_type) {
  std::size_t size = 0;
  with_fixed_type(c_type, [&](auto value) { size = sizeof value; });
  return size;
}

std::string fixed_value(SQLSMALLINT c_type, const void* data, std::optional<SQLSMALLINT> scale) {
  std::string text;
  with_fixed_type(c_type, [&]<class Value>(Value value) {
    std::memcpy(&value, data, sizeof value);  // row-wise buffers need not be aligned
    if constexpr (std::is_same_v<Value, SQL_NUMERIC_STRUCT>) {
      if (scale) value.scale = static_cast<SQLSCHAR>(*scale);
    }
    text = spell(value);
  });
  return text;
}

}  // namespace costfence::odbc
