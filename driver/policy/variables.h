#pragma once

#include <map>
#include <optional>
#include <string>

namespace costfence::policy {

// The environment as one reading of a policy file saw it.
class Variables {
 public:
  const std::optional<std::string>& get(const std::string& name);

  // Whether reading the same file again would give the same result.
  bool unchanged() const;

 private:
  std::map<std::string, std::optional<std::string>> seen_;
};

}  // namespace costfence::policy
