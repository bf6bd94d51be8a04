#include "cli/install/site.h"

#include <fmt/core.h>

#include <algorithm>

#include "policy/policy.h"

namespace costfence::cli {
namespace {

namespace fs = std::filesystem;

constexpr mode_t for_everyone = 0644;
constexpr mode_t for_owner = 0600;

}  // namespace

Site::Site(const InstallOptions& options)
    : options(options), places(options.user ? user_places() : system_places()) {}

std::vector<IniFile*> Site::driver_files() {
  return {&ini(system_places().drivers), &ini(user_places().drivers)};
}

std::vector<IniFile*> Site::dsn_files() {
  return {&ini(user_places().dsns), &ini(system_places().dsns)};
}

IniFile& Site::ini(const fs::path& path) {
  // ODBCINI often names the system's file, which must not be edited twice.
  const fs::path identity = fs::weakly_canonical(path);
  return inis_.try_emplace(identity, path, options.user ? for_owner : for_everyone).first->second;
}

TextFile& Site::policy_of(const std::string& twin) {
  const auto section = find_section(driver_files(), twin);
  const std::string named = section ? section->get("PolicyFile") : "";
  // --policy is for an application that may not have this shell's COSTFENCE_POLICY_FILE.
  const fs::path path =
      fs::absolute(options.policy.empty() || named.empty() ? policy::policy_path(named) : named);
  return policies_.try_emplace(path, path, for_everyone).first->second;
}

IniKey Site::signature() const {
  return {"AddedBy", options.user ? "costfence install --user" : "costfence install"};
}

bool Site::owns(const IniSection& section) const {
  return section.get(signature().name) == signature().value;
}

void Site::report(std::string_view verb, std::string_view text, Style style) {
  report_ += Terminal().paragraph(fmt::format("{:<9}", verb), text, style);
}

void Site::finish() {
  // What a section refers to is there before it, and goes after it.
  std::vector<const TextFile*> files;
  files.reserve(policies_.size() + inis_.size());
  for (const auto& [path, file] : policies_) files.push_back(&file);
  files.push_back(&drivers());
  for (const auto& [path, file] : inis_) {
    if (&file != &drivers()) files.push_back(&file);
  }
  if (options.remove) std::ranges::reverse(files);
  if (!options.dry_run) TextFile::save(files);
  fmt::print("{}{}", options.dry_run ? "Dry run: nothing is changed. A real run would say:\n" : "",
             report_);
}

std::optional<FoundSection> find_section(const std::vector<IniFile*>& files,
                                         std::string_view name) {
  for (IniFile* file : files) {
    if (auto section = file->find(name)) return FoundSection{*std::move(section), file};
  }
  return std::nullopt;
}

}  // namespace costfence::cli
