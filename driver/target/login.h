// All that is needed to open another connection like the caller's.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "target/library.h"

namespace costfence::target {

// A connection attribute as it arrived, with its own copy of any data that it pointed to.
class Attribute {
 public:
  Attribute(bool wide, std::int32_t id, void* value, std::int32_t length);

  std::int32_t id() const { return id_; }
  // Sets it through the same entry point, unconverted. Returns the driver's return code.
  short apply(const Api& api, void* connection) const;
  void append_identity(std::string& key) const;

 private:
  bool wide_;
  std::int32_t id_;
  void* value_;
  std::int32_t length_;
  std::shared_ptr<std::string> data_;  // drivers keep pointing to a token; wiped when released
};

struct Login {
  // What SQLConnect takes in place of a connection string.
  struct Credentials {
    std::string dsn;
    std::optional<std::string> user;
    std::optional<std::string> password;
  };
  // A connection string key to force; without a value, to remove.
  struct Override {
    std::string key;
    std::optional<std::string> value;
  };

  const Library* library = nullptr;
  bool wide = false;  // which form of the connect function the application called
  std::string connection_string;
  std::optional<Credentials> credentials;
  std::vector<Attribute> attributes;

  Login with(const std::vector<Override>& overrides) const;
  // Equal for logins that reach the same server as the same user. Never shown or stored.
  std::string identity() const;
};

}  // namespace costfence::target
