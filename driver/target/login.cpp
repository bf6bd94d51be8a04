#include "target/login.h"

#include <fmt/core.h>

#include <cstring>

#include "target/api.h"
#include "target/connection_string.h"

namespace costfence::target {
namespace {

constexpr SQLINTEGER first_driver_attribute = 1000;
constexpr SQLINTEGER access_token = 1256;  // SQL_COPT_SS_ACCESS_TOKEN

// The bytes behind an attribute's value, if the value is a pointer to data.
std::optional<std::string_view> pointed_to(bool wide, SQLINTEGER id, SQLPOINTER value,
                                           SQLINTEGER length) {
  // Applications pass any length with an integer. No data lives in the lowest pages.
  if (as_integer(value) < 0x10000) return std::nullopt;
  const char* const data = static_cast<const char*>(value);
  if (id == access_token) {
    std::uint32_t payload = 0;
    std::memcpy(&payload, data, sizeof payload);
    return std::string_view(data, sizeof payload + payload);
  }
  if (id < first_driver_attribute && id != SQL_ATTR_CURRENT_CATALOG &&
      id != SQL_ATTR_TRANSLATE_LIB) {
    return std::nullopt;
  }
  if (length > 0) return std::string_view(data, length);
  if (length <= SQL_LEN_BINARY_ATTR_OFFSET) {
    return std::string_view(data, SQL_LEN_BINARY_ATTR_OFFSET - length);
  }
  if (length != SQL_NTS) return std::nullopt;
  return wide ? bytes_of(static_cast<SQLWCHAR*>(value), SQL_NTS) : std::string_view(data);
}

void wipe(std::string* secret) {
  explicit_bzero(secret->data(), secret->size());
  delete secret;
}

void append_field(std::string& key, std::string_view field) {
  key += fmt::format("{}:{}", field.size(), field);
}

}  // namespace

Attribute::Attribute(bool wide, std::int32_t id, void* value, std::int32_t length)
    : wide_(wide), id_(id), value_(value), length_(length) {
  if (const auto data = pointed_to(wide, id, value, length)) {
    data_.reset(new std::string(data->size() + sizeof(SQLWCHAR), '\0'), wipe);
    data->copy(data_->data(), data->size());
    value_ = data_->data();
  }
}

short Attribute::apply(const Api& api, void* connection) const {
  const bool wide = api.SQLSetConnectAttr == nullptr || (wide_ && api.wide());
  return (wide ? api.SQLSetConnectAttrW : api.SQLSetConnectAttr)(connection, id_, value_, length_);
}

void Attribute::append_identity(std::string& key) const {
  const std::size_t value = data_ ? std::hash<std::string>()(*data_) : as_integer(value_);
  key += fmt::format("{}={};", id_, value);
}

Login Login::with(const std::vector<Override>& overrides) const {
  Login changed = *this;
  if (overrides.empty()) return changed;
  ConnectionString text(connection_string);
  if (credentials) {
    if (!credentials->password.value_or("").empty()) text.set("PWD", *credentials->password);
    if (!credentials->user.value_or("").empty()) text.set("UID", *credentials->user);
    text.set("DSN", credentials->dsn);
    changed.credentials.reset();
  }
  for (const auto& [key, value] : overrides) {
    value ? text.set(key, *value) : text.remove(key);
  }
  changed.connection_string = text.text();
  return changed;
}

std::string Login::identity() const {
  std::string key;
  append_field(key, library->path);
  append_field(key, connection_string);
  if (credentials) {
    append_field(key, credentials->dsn);
    append_field(key, credentials->user.value_or(""));
    append_field(key, credentials->password.value_or(""));
  }
  for (const Attribute& attribute : attributes) attribute.append_identity(key);
  return key;
}

}  // namespace costfence::target
