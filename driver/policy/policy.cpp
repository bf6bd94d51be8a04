#include "policy/policy.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "policy/field.h"
#include "policy/keys.h"
#include "support/text.h"

namespace costfence::policy {
namespace {

enum Section { defaults_section, dsns_section };
constexpr std::array<std::string_view, 2> section_names = {"defaults", "dsns"};

// Wrong indentation is the usual way for a setting to end up elsewhere.
void refuse_if_setting(const Field& field) {
  if (is_key(field.key())) {
    field.fail(fmt::format("{} must be indented under 'defaults', or under a name in 'dsns'",
                           quoted_name(field.key())));
  }
}

void check_budgets(const Field& block, const Settings& settings) {
  if (settings.ledger.empty() && (!settings.budgets.empty() || settings.approvals)) {
    block.fail(fmt::format("{} has budgets or approvals, which need a 'ledger'",
                           quoted_name(block.key())));
  }
}

Settings read_entry(const Field& entry, Settings settings) {
  refuse_if_setting(entry);
  for (const std::string& inherited : settings.allow_procedures) {
    entry.count_bytes(sizeof(std::string) + inherited.size());
  }
  settings.entry = entry.key();
  read_settings(entry, settings);
  check_budgets(entry, settings);
  settings.hash = hash_of(settings);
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
      check_budgets(section, policy.defaults);
    } else {
      dsns = &section;
    }
  }
  policy.defaults.hash = hash_of(policy.defaults);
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
