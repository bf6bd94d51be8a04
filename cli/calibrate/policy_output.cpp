#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>

#include "cli/calibrate/output.h"
#include "cli/terminal.h"
#include "plan/figures.h"
#include "support/text.h"

namespace costfence::cli::calibration {
namespace {

// Bare only where every YAML reader takes it for text.
std::string yaml_key(const std::string& name) {
  constexpr std::array words{"null", "true", "false", "yes", "no", "on", "off", "y", "n"};
  const auto is_letter = [](char c) { return to_lower(c) != to_upper(c); };
  const auto is_plain = [&](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '-'; };
  if (is_letter(name.front()) && std::ranges::all_of(name, is_plain) &&
      std::ranges::find(words, lower(name)) == words.end()) {
    return name;
  }
  YAML::Emitter emitter;
  if (printable(name) != name) emitter << YAML::EscapeNonAscii;
  emitter << YAML::DoubleQuoted << name;
  return emitter.c_str();
}

struct Entry {
  std::string name;
  double max_cost = 0;
  const Evidence* evidence = nullptr;  // of one of its DSNs
  int dsns = 0;
  bool needs_selecting = false;  // no DSN is named like it
};

}  // namespace

std::string as_limit(double limit, const Evidence& evidence) {
  return evidence.in_bytes ? plan::format_bytes(limit) : fmt::format("{}", limit);
}

std::string as_policy(std::span<const Advice> advice, const CalibrationTarget& target) {
  std::map<std::string, Entry> entries;
  for (const Advice& one : advice) {
    if (!one.max_cost) continue;
    // The limit under `defaults` serves SQL Server only.
    const Evidence& evidence = *one.evidence;
    const bool needs_name =
        evidence.entry.empty() && !evidence.engine.empty() && evidence.engine != "sqlserver";
    const std::string& name = needs_name ? evidence.engine : evidence.entry;
    const Entry fresh{name, *one.max_cost, &evidence};
    Entry& entry = entries.try_emplace(lower(name), fresh).first->second;
    // Bytes and cost units do not compare, so an entry that has served both keeps to the later.
    if (entry.evidence->in_bytes != evidence.in_bytes) {
      if (evidence.entry_time < entry.evidence->entry_time) continue;
      entry = fresh;
    }
    // DSNs that share an entry get the limit that meets the target for each of them.
    entry.max_cost = target.pass ? std::max(entry.max_cost, *one.max_cost)
                                 : std::min(entry.max_cost, *one.max_cost);
    entry.needs_selecting |= needs_name;
    ++entry.dsns;
  }

  std::string defaults;
  std::string dsns;
  for (const auto& [key, entry] : entries) {
    const std::string shared =
        entry.dsns == 1
            ? ""
            : fmt::format("  # the {} of {} DSNs", target.pass ? "highest" : "lowest", entry.dsns);
    if (key.empty()) {
      defaults =
          fmt::format("defaults:\n  mode: enforce\n  max_cost: {}{}\n", entry.max_cost, shared);
    } else {
      dsns += fmt::format("  {}:{}\n{}    mode: enforce\n    {}: {}{}\n", yaml_key(entry.name),
                          entry.needs_selecting ? "  # select it with CostFencePolicy" : "",
                          entry.evidence->in_bytes ? "    engine: bigquery\n" : "",
                          entry.evidence->limit_key(), as_limit(entry.max_cost, *entry.evidence),
                          shared);
    }
  }
  return dsns.empty() ? defaults : fmt::format("{}dsns:\n{}", defaults, dsns);
}

}  // namespace costfence::cli::calibration
