// Typed reading of a policy file's YAML, with errors that name the file and the line.
#pragma once

#include <yaml-cpp/mark.h>
#include <yaml-cpp/node/node.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/variables.h"
#include "support/process.h"

namespace costfence::policy {

// The file that is being read.
struct Source {
  const std::string& path;
  Variables& variables;
  std::size_t bytes_expanded = 0;

  // Throws Error.
  [[noreturn]] void fail(const YAML::Mark& where, std::string_view cause) const;
};

enum class Zero { refused, allowed };

// A key and its value. Every reader throws Error, which quotes a value only as the file spells it,
// since what ${NAME} stands for may be a secret.
class Field {
 public:
  // The whole file, as a value without a key.
  static Field document(std::string_view yaml, Source& source);

  const std::string& key() const { return key_; }

  // A mapping's fields, in order. A key without a value is an empty mapping.
  std::vector<Field> fields() const;
  std::vector<Field> items() const;
  std::string text() const;
  // A relative one starts at the policy file's folder, wherever the application runs.
  std::string path() const;
  double number(Zero zero) const;
  std::uint64_t count(Zero zero) const;  // a whole number
  Seconds seconds(Zero zero) const;
  // Where the value, or else the key, stands among `names`, in any letter case.
  std::size_t value_among(std::span<const std::string_view> names) const;
  std::size_t key_among(std::span<const std::string_view> names) const;

  // Counts towards the limit on what aliases, variables and defaults may expand to.
  void count_bytes(std::size_t bytes) const;
  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_expecting(std::string_view expected) const;

 private:
  Field(std::string key, const YAML::Node& value, const YAML::Mark& where, Source& source);

  std::string key_;
  YAML::Node value_;
  YAML::Mark where_;
  Source* source_;
};

// A name from the file or the connection string, fit for a message.
std::string quoted_name(std::string_view name);

}  // namespace costfence::policy
