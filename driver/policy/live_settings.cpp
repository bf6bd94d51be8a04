#include "policy/live_settings.h"

#include <fmt/core.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <system_error>
#include <utility>

#include "support/log.h"
#include "support/text.h"

namespace costfence::policy {
namespace {

constexpr std::size_t max_file_bytes = std::size_t{1} << 20;
constexpr Seconds look_interval{0.9};

// What the process last made of each policy file. Files are compared by content: two edits can
// share a modification time, and reading costs little beside parsing.
class Files {
 public:
  // Throws Error.
  std::shared_ptr<const Policy> load(const std::string& path) {
    std::string content = read(path);
    const std::lock_guard lock(mutex_);
    Reading& last = readings_[path];
    if (last.content != content || !last.variables.unchanged()) {
      last = parse(std::move(content), path);
    }
    if (!last.policy) throw Error(last.error);
    return last.policy;
  }

  // True once for each fault in each version of the file, however many connections meet it.
  bool is_news(const std::string& path, const std::string& fault) {
    const std::lock_guard lock(mutex_);
    return readings_[path].reported.insert(fault).second;
  }

 private:
  struct Reading {
    std::optional<std::string> content;
    Variables variables;
    std::shared_ptr<const Policy> policy;
    std::string error;  // where there is no policy
    std::set<std::string> reported;
  };

  std::string read(const std::string& path) {
    try {
      return read_file(path, max_file_bytes);
    } catch (const std::system_error& error) {
      const std::lock_guard lock(mutex_);
      // Whatever is there next is a new version.
      if (const auto last = readings_.find(path); last != readings_.end()) {
        if (last->second.content) last->second = {};
      }
      throw Error(fmt::format("{}: cannot read the policy file: {}", path,
                              error.code() == std::errc::file_too_large
                                  ? fmt::format("it is over {} MB", max_file_bytes >> 20)
                                  : error.code().message()));
    }
  }

  static Reading parse(std::string content, const std::string& path) {
    Reading reading{.content = std::move(content)};
    try {
      reading.policy =
          std::make_shared<const Policy>(Policy::parse(*reading.content, path, reading.variables));
    } catch (const Error& error) {
      reading.error = error.what();
    }
    return reading;
  }

  std::mutex mutex_;
  std::map<std::string, Reading> readings_;
};

// The host may change its directory while a connection is open.
std::string anchored(std::string path) {
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  return error ? std::move(path) : absolute.string();
}

}  // namespace

LiveSettings::LiveSettings(std::string path, Selector selector)
    : path_(anchored(std::move(path))),
      selector_(std::move(selector)),
      policy_(process_wide<Files>().load(path_)),
      settings_(policy_, &policy_->select(selector_)),
      next_look_(CoarseClock::now() + look_interval) {}

void LiveSettings::require(Requirement requirement) {
  requirement(*settings_);
  requirement_ = std::move(requirement);
}

void LiveSettings::look_for_edit() {
  next_look_ = CoarseClock::now() + look_interval;
  auto& files = process_wide<Files>();
  try {
    std::shared_ptr<const Policy> policy = files.load(path_);
    if (policy == policy_) return;
    const Settings& settings = policy->select(selector_);
    if (requirement_) requirement_(settings);
    if (settings != *settings_) settings_ = std::shared_ptr<const Settings>(policy, &settings);
    policy_ = std::move(policy);
  } catch (const Error& error) {
    if (files.is_news(path_, error.what())) {
      log::error(fmt::format("open connections keep the last good policy: {}", error.what()));
    }
  }
}

}  // namespace costfence::policy
