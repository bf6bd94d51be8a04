#include "cli/check.h"

#include <fmt/format.h>
#include <unistd.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "cli/connection.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "gate/units.h"
#include "policy/keys.h"
#include "policy/live_settings.h"
#include "support/text.h"

namespace costfence::cli {
namespace {

struct Review {
  const policy::Settings& settings;
  std::vector<std::string> problems;  // why no connection could use these settings
  std::vector<std::string> warnings;
};

// Which engine `auto` means is known only after a login, so that much is left to the doctor.
std::optional<plan::Advice> why_unusable(const policy::Settings& settings) {
  using policy::Engine;
  if (settings.engine != Engine::automatic) return gate::why_unfit(settings.engine, settings);
  if (!gate::why_unfit(Engine::bigquery, settings)) return std::nullopt;
  return gate::why_unfit(Engine::sqlserver, settings);
}

Review review(const policy::Settings& settings, bool has_entries) {
  Review found{settings};
  if (settings.observes()) {
    found.warnings.emplace_back(
        "OBSERVES ONLY: nothing is refused, stopped or capped until it has mode: enforce");
    if (settings.audit.empty()) found.warnings.emplace_back("nothing is recorded: set audit");
  } else if (settings.engine == policy::Engine::none) {
    found.warnings.emplace_back("engine: none prices nothing, so no cost limit applies");
  }
  const auto unusable = why_unusable(settings);
  if (!unusable) return found;
  const std::string obstacle = fmt::format("{}; {}", unusable->cause, unusable->fix);
  // Defaults need not be complete, where they are there for the entries to build on.
  if (settings.entry.empty() && has_entries) {
    found.warnings.push_back("a DSN without an entry cannot connect: " + obstacle);
  } else {
    found.problems.push_back("cannot connect: " + obstacle);
  }
  return found;
}

Json scalar_as_json(const YAML::Node& node) {
  const Json number = Json::parse(node.Scalar(), nullptr, false);
  const bool is_quoted = node.Tag() == "!";
  return number.is_number() && !is_quoted ? number : Json(node.Scalar());
}

// Settings nest only a few levels deep, whatever the file held.
Json as_json(const YAML::Node& node) {  // NOLINT(misc-no-recursion)
  if (node.IsScalar()) return scalar_as_json(node);
  Json json;
  for (const auto& item : node) {
    if (node.IsMap()) {
      json[item.first.Scalar()] = as_json(item.second);
    } else {
      json.push_back(as_json(item));
    }
  }
  return json;
}

Json as_json(const Review& review) {
  Json json;
  for (const auto& [name, value] : policy::show(review.settings)) {
    json[std::string(name)] = value ? as_json(YAML::Load(*value)) : Json();
  }
  json["problems"] = review.problems;
  json["warnings"] = review.warnings;
  return json;
}

std::string name_of(const policy::Settings& settings) {
  return settings.entry.empty() ? "defaults" : printable(settings.entry);
}

void print_review(const Review& review, const Terminal& terminal) {
  const policy::Settings& settings = review.settings;
  fmt::print("{}{}\n", terminal.paint(Style::strong, name_of(settings)),
             settings.entry.empty() ? " (for a DSN without an entry)" : "");
  for (const auto& [name, value] : policy::show(settings)) {
    if (!value) continue;
    const bool borrowed = name == "max_cost" && settings.max_cost_from_defaults;
    fmt::print("  {}: {}{}\n", name, printable(*value),
               terminal.paint(Style::faint, borrowed ? "  # from defaults: SQL Server only" : ""));
  }
  for (const auto& text : review.problems) {
    fmt::print("{}", terminal.paragraph("  ! ", text, Style::bad));
  }
  for (const auto& text : review.warnings) {
    fmt::print("{}", terminal.paragraph("  ! ", text, Style::warning));
  }
  fmt::print("\n");
}

void print_text(const std::string& file, const std::vector<Review>& reviews) {
  const Terminal terminal;
  std::vector<std::string> failing;
  std::vector<std::string> observing;
  for (const Review& review : reviews) {
    print_review(review, terminal);
    if (!review.problems.empty()) failing.push_back(name_of(review.settings));
    if (review.settings.observes()) observing.push_back(name_of(review.settings));
  }
  const auto say = [&](Style style, const std::string& text) {
    fmt::print("{}", terminal.paragraph("", text, style));
  };
  failing.empty()
      ? say(Style::good, fmt::format("{} is valid.", file))
      : say(Style::bad, fmt::format("{}: cannot connect: {}.", file, fmt::join(failing, ", ")));
  if (!observing.empty()) {
    say(Style::warning,
        fmt::format("NOT ENFORCED, only observed: {}.", fmt::join(observing, ", ")));
  }
}

ExitStatus show(const std::string& file, const policy::Policy& policy, bool json) {
  std::vector<Review> reviews{review(policy.defaults, !policy.entries.empty())};
  for (const policy::Settings& entry : policy.entries) reviews.push_back(review(entry, true));
  const bool ok =
      std::ranges::all_of(reviews, [](const Review& one) { return one.problems.empty(); });
  if (json) {
    Json dsns = Json::object();
    for (auto entry = reviews.begin() + 1; entry != reviews.end(); ++entry) {
      dsns[entry->settings.entry] = as_json(*entry);
    }
    print_json({{"ok", ok}, {"file", file}, {"defaults", as_json(reviews[0])}, {"dsns", dsns}});
  } else {
    print_text(file, reviews);
  }
  return ok ? ExitStatus::fine : ExitStatus::refused_or_failed;
}

}  // namespace

ExitStatus check(const CheckOptions& options) {
  const std::string file = options.file.empty() ? usual_policy_file() : options.file;
  if (access(file.c_str(), R_OK) != 0) {
    throw std::system_error(errno, std::generic_category(), file);
  }
  if (std::filesystem::is_directory(file)) throw std::runtime_error(file + " is a folder");
  try {
    return show(file, policy::LiveSettings(file, {}).policy(), options.json);
  } catch (const policy::Error& error) {
    if (options.json) print_json({{"ok", false}, {"file", file}, {"error", error.what()}});
    print_error(error.what());
    return ExitStatus::refused_or_failed;
  }
}

}  // namespace costfence::cli
