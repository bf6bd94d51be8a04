#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace costfence::target {

// Drivers disagree on quoting and on duplicate keys, so what is kept stays exactly as typed.
class ConnectionString {
 public:
  explicit ConnectionString(std::string_view text);

  // The last value of `key`, as the manager takes it, without braces.
  std::optional<std::string> get(std::string_view key) const;
  std::vector<std::string> keys() const;
  void remove(std::string_view key);
  // Replaces every occurrence of `key`.
  void set(std::string_view key, std::string_view value);

  std::string text() const;

 private:
  struct Entry {
    std::string key;
    std::string value;
    std::string typed;  // with its semicolon, if it had one
  };

  std::vector<Entry> entries_;
};

}  // namespace costfence::target
