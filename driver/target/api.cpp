#include "target/api.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace costfence::target {
namespace {

template <class Unit, class Char>
std::basic_string_view<Unit> view_of(const Char* text, SQLLEN length) {
  const auto* const units = reinterpret_cast<const Unit*>(text);
  if (text == nullptr) return {};
  if (length == SQL_NTS) return units;
  return {units, static_cast<std::size_t>(std::max<SQLLEN>(length, 0))};
}

template <class Char, class GetRecord>
std::vector<sql::Diagnostic> read_records(GetRecord get, SQLSMALLINT type, SQLHANDLE handle) {
  constexpr SQLSMALLINT max_records = 100;
  constexpr SQLSMALLINT capacity = 4096;  // SQL Server's messages end at 2,047 characters
  std::vector<sql::Diagnostic> records;
  std::vector<Char> message(capacity);
  for (SQLSMALLINT number = 1; number <= max_records; ++number) {
    std::array<Char, SQL_SQLSTATE_SIZE + 1> state{};
    SQLINTEGER native = 0;
    SQLSMALLINT length = 0;
    if (!SQL_SUCCEEDED(
            get(type, handle, number, state.data(), &native, message.data(), capacity, &length))) {
      break;
    }
    records.push_back({text_of(state.data(), SQL_NTS), native, text_of(message.data(), SQL_NTS)});
  }
  return records;
}

}  // namespace

std::string text_of(const SQLCHAR* text, SQLLEN length) {
  return std::string(bytes_of(text, length));
}

std::string text_of(const SQLWCHAR* text, SQLLEN length) {
  return to_utf8(view_of<char16_t>(text, length));
}

std::string_view bytes_of(const SQLCHAR* text, SQLLEN length) {
  return view_of<char>(text, length);
}

std::string_view bytes_of(const SQLWCHAR* text, SQLLEN length) {
  return {reinterpret_cast<const char*>(text),
          view_of<char16_t>(text, length).size() * sizeof(SQLWCHAR)};
}

template <class Char>
std::vector<Char> encode(std::string_view text) {
  const auto terminated = [](const auto& units) {
    std::vector<Char> result(units.size() + 1);
    std::ranges::copy(units, result.begin());
    return result;
  };
  if constexpr (sizeof(Char) == 1) {
    return terminated(text);
  } else {
    return terminated(to_utf16(text));
  }
}
template std::vector<SQLCHAR> encode(std::string_view);
template std::vector<SQLWCHAR> encode(std::string_view);

std::vector<sql::Diagnostic> diagnostics(const Api& api, SQLSMALLINT type, SQLHANDLE handle) {
  if (api.SQLError != nullptr) {
    const auto next = [&](SQLSMALLINT, SQLHANDLE, SQLSMALLINT, auto... record) {
      const auto of = [&](SQLSMALLINT wanted) { return type == wanted ? handle : nullptr; };
      return api.SQLError(of(SQL_HANDLE_ENV), of(SQL_HANDLE_DBC), of(SQL_HANDLE_STMT), record...);
    };
    return read_records<SQLCHAR>(next, type, handle);
  }
  return api.wide() ? read_records<SQLWCHAR>(api.SQLGetDiagRecW, type, handle)
                    : read_records<SQLCHAR>(api.SQLGetDiagRec, type, handle);
}

sql::Error last_error(const Api& api, SQLSMALLINT type, SQLHANDLE handle) {
  auto records = diagnostics(api, type, handle);
  // Notices, such as a change of database, can come before the error itself.
  std::stable_partition(records.begin(), records.end(), [](const sql::Diagnostic& record) {
    return !record.state.starts_with("01");
  });
  if (records.empty()) records.push_back({"HY000", 0, "the driver failed and gave no reason"});
  return sql::Error(std::move(records));
}

}  // namespace costfence::target
