#include "cli/install/starter_policy.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "policy/policy.h"
#include "support/text.h"

namespace costfence::cli {
namespace {

constexpr std::string_view heading =
    "# CostFence's policy. `costfence check` validates it and shows each DSN's settings.";
constexpr std::string_view mark = "  # added by costfence install";
constexpr std::string_view own_dsns_line = "dsns:  # added by costfence install";
constexpr std::string_view mode_line = "mode: observe  # refuses nothing until this says enforce";
constexpr std::string_view engine_line =
    "engine: none  # only SQL Server, PostgreSQL and BigQuery are priced";
constexpr std::string_view bigquery_line =
    "engine: bigquery  # its limit is max_scan, such as 10 GiB, or max_dollars";

// A JSON string is a YAML string too.
std::string yaml_string(const std::string& text) { return nlohmann::json(text).dump(); }

std::string name_line(const std::string& dsn) {
  return fmt::format("{}:{}", yaml_string(dsn), mark);
}

std::size_t depth(std::string_view line) { return line.find_first_not_of(' '); }

bool is_content(std::string_view line) { return !trim(line).empty() && trim(line)[0] != '#'; }

// The first line from `start` on that fits, else the file's end.
template <class Test>
std::size_t find_line(const TextFile& file, std::size_t start, Test fits) {
  while (start < file.size() && !fits(file.line(start))) ++start;
  return start;
}

void insert_entry(TextFile& file, const StarterEntry& entry) {
  const std::size_t dsns =
      find_line(file, 0, [](std::string_view line) { return lower(line).starts_with("dsns:"); });
  if (dsns == file.size()) file.insert(dsns, {std::string(own_dsns_line)});
  const std::size_t next = find_line(file, dsns + 1, is_content);
  const std::size_t indent = next < file.size() ? depth(file.line(next)) : 0;
  file.insert(dsns + 1, entry.lines(std::string(indent == 0 ? 2 : indent, ' ')));
}

policy::Policy parse(const TextFile& file) {
  return policy::Policy::parse(file.text(), file.path());
}

bool only_gains(const policy::Policy& before, const TextFile& edited, const StarterEntry& entry) {
  try {
    policy::Policy after = parse(edited);
    const auto is_new = [&](const policy::Settings& settings) {
      return settings.entry == entry.dsn && settings.observes();
    };
    return std::erase_if(after.entries, is_new) == 1 && after.entries == before.entries &&
           after.defaults == before.defaults;
  } catch (const policy::Error&) {
    return false;
  }
}

}  // namespace

Lines StarterEntry::lines(const std::string& indent) const {
  Lines lines{indent + name_line(dsn), fmt::format("{0}{0}{1}", indent, mode_line),
              fmt::format("{0}{0}audit: {1}", indent, yaml_string(audit))};
  if (engine != policy::Engine::automatic) {
    lines.push_back(fmt::format("{0}{0}{1}", indent,
                                engine == policy::Engine::bigquery ? bigquery_line : engine_line));
  }
  return lines;
}

EntryState add_entry(TextFile& file, const StarterEntry& entry) {
  TextFile edited = file;
  if (!std::filesystem::exists(file.path())) edited.insert(0, {std::string(heading)});
  const policy::Policy before = !file.is_binary() && find_line(file, 0, is_content) == file.size()
                                    ? policy::Policy::parse("dsns:", file.path())
                                    : parse(file);
  if (const policy::Settings& present = before.select({entry.dsn, ""}); !present.entry.empty()) {
    return present.observes() ? EntryState::observes : EntryState::enforces;
  }
  insert_entry(edited, entry);
  if (file.is_binary() || !only_gains(before, edited, entry)) {
    throw policy::Error(fmt::format("{}: an entry cannot be added safely to YAML in this form",
                                    file.path().string()));
  }
  file = std::move(edited);
  return EntryState::added;
}

bool remove_entry(TextFile& file, const std::string& dsn) {
  const std::string name = name_line(dsn);
  const std::size_t first =
      find_line(file, 0, [&](std::string_view line) { return trim(line) == name; });
  if (first + 2 >= file.size() || trim(file.line(first + 1)) != mode_line ||
      !trim(file.line(first + 2)).starts_with("audit: \"")) {
    return false;
  }
  std::size_t end = first + 3;
  if (end < file.size() &&
      (trim(file.line(end)) == engine_line || trim(file.line(end)) == bigquery_line))
    ++end;
  const std::size_t next = find_line(file, end, is_content);
  const std::size_t next_depth = next < file.size() ? depth(file.line(next)) : 0;
  if (next_depth > depth(file.line(first))) return false;  // the operator has added keys

  const bool was_alone = next_depth == 0 && first > 0 && file.line(first - 1) == own_dsns_line;
  file.erase(was_alone ? first - 1 : first, end);
  if (file.size() == 1 && file.line(0) == heading) {
    file.erase(0, 1);
    file.delete_if_empty();
  }
  return true;
}

}  // namespace costfence::cli
