#include "policy/policy.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "policy/field.h"
#include "support/text.h"

namespace costfence::policy {
namespace {

// Ways to read a field into one member of Settings.

template <Seconds Settings::*member, Zero zero>
void read_seconds(const Field& field, Settings& settings) {
  settings.*member = field.seconds(zero);
}

template <std::vector<std::string> Settings::*member>
void read_list(const Field& field, Settings& settings) {
  (settings.*member).clear();
  for (const Field& item : field.items()) (settings.*member).push_back(item.text());
}

// `names` are in the order of the enumeration.
template <auto member, const auto& names>
void read_choice(const Field& field, Settings& settings) {
  using Choice = std::remove_reference_t<decltype(settings.*member)>;
  settings.*member = static_cast<Choice>(field.value_among(names));
}

void read_max_cost(const Field& field, Settings& settings) {
  settings.max_cost = field.number(Zero::refused);
  settings.max_cost_from_defaults = settings.entry.empty();
}

constexpr std::array<std::string_view, 2> unpriced_names = {"refuse", "allow"};

constexpr std::array<std::string_view, 4> engine_names = {"auto", "sqlserver", "postgresql",
                                                          "none"};

struct Key {
  std::string_view name;
  void (*read)(const Field&, Settings&);
};

constexpr Key keys[] = {
    {"max_cost", read_max_cost},
    {"engine", read_choice<&Settings::engine, engine_names>},
    {"unpriced", read_choice<&Settings::unpriced, unpriced_names>},
    {"allow_procedures", read_list<&Settings::allow_procedures>},
    {"max_seconds", read_seconds<&Settings::max_seconds, Zero::allowed>},
    {"leash_seconds", read_seconds<&Settings::leash_seconds, Zero::allowed>},
    {"pricing_seconds", read_seconds<&Settings::pricing_seconds, Zero::refused>},
    {"cache_seconds", read_seconds<&Settings::cache_seconds, Zero::allowed>},
};

constexpr auto key_names = [] {
  std::array<std::string_view, std::size(keys)> names;
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = keys[i].name;
  return names;
}();

enum Section { defaults_section, dsns_section };
constexpr std::array<std::string_view, 2> section_names = {"defaults", "dsns"};

void read_settings(const Field& block, Settings& settings) {
  for (const Field& field : block.fields()) keys[field.key_among(key_names)].read(field, settings);
}

// Wrong indentation is the usual way for a setting to end up elsewhere.
void refuse_if_setting(const Field& field) {
  if (std::ranges::count(key_names, lower(field.key())) > 0) {
    field.fail(fmt::format("{} must be indented under 'defaults', or under a name in 'dsns'",
                           quoted_name(field.key())));
  }
}

Settings read_entry(const Field& entry, Settings settings) {
  refuse_if_setting(entry);
  for (const std::string& inherited : settings.allow_procedures) {
    entry.count_bytes(sizeof(std::string) + inherited.size());
  }
  settings.entry = entry.key();
  read_settings(entry, settings);
  return settings;
}

}  // namespace

Policy Policy::parse(std::string_view yaml, std::string path) {
  Variables variables;
  return parse(yaml, std::move(path), variables);
}

Policy Policy::parse(std::string_view yaml, std::string path, Variables& variables) {
  Policy policy{.path = std::move(path)};
  Source source{policy.path, variables};
  const Field document = Field::document(yaml, source);
  const std::vector<Field> sections = document.fields();
  if (sections.empty()) document.fail("the policy is empty; it needs 'defaults' or 'dsns'");

  const Field* dsns = nullptr;  // read last, since the defaults may come after it
  for (const Field& section : sections) {
    refuse_if_setting(section);
    if (section.key_among(section_names) == defaults_section) {
      read_settings(section, policy.defaults);
    } else {
      dsns = &section;
    }
  }
  if (dsns != nullptr) {
    for (const Field& entry : dsns->fields()) {
      policy.entries.push_back(read_entry(entry, policy.defaults));
    }
  }
  return policy;
}

const Settings& Policy::select(const Selector& selector) const {
  const auto find = [&](std::string_view name) {
    return std::ranges::find_if(
        entries, [&](const Settings& settings) { return same_letters(settings.entry, name); });
  };
  const auto named = find(selector.entry);
  if (named == entries.end() && !selector.entry.empty()) {
    throw Error(
        fmt::format("{}: no entry under 'dsns' is named {}, which CostFencePolicy or "
                    "COSTFENCE_POLICY asks for",
                    path, quoted_name(selector.entry)));
  }
  if (const auto own = find(selector.dsn); own != entries.end()) return *own;
  return named == entries.end() ? defaults : *named;
}

std::string policy_path(const std::optional<std::string>& configured) {
  if (auto path = environment("COSTFENCE_POLICY_FILE")) return *std::move(path);
  return configured && !configured->empty() ? *configured : "/etc/costfence/policy.yaml";
}

}  // namespace costfence::policy
