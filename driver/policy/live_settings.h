#pragma once

#include <functional>
#include <memory>
#include <string>

#include "policy/policy.h"
#include "policy/settings.h"
#include "support/process.h"

namespace costfence::policy {

// One connection's view of its policy file, which follows edits. Not thread-safe.
class LiveSettings {
 public:
  // Throws Error where the settings cannot serve this connection.
  using Requirement = std::function<void(const Settings&)>;

  // Reads the file as it is now. Throws Error.
  LiveSettings(std::string path, Selector selector);

  // Checks the current settings, throwing Error, and holds later edits to the same requirement.
  void require(Requirement requirement);

  const std::string& path() const { return path_; }
  const Policy& policy() const { return *policy_; }

  // An edit shows here within a second; a broken one is logged and ignored. The pointer changes
  // only when the settings do.
  const std::shared_ptr<const Settings>& current() {
    if (CoarseClock::now() >= next_look_) [[unlikely]] {
      look_for_edit();
    }
    return settings_;
  }

 private:
  void look_for_edit();

  std::string path_;
  Selector selector_;
  Requirement requirement_;
  std::shared_ptr<const Policy> policy_;
  std::shared_ptr<const Settings> settings_;
  CoarseClock::time_point next_look_;
};

}  // namespace costfence::policy
