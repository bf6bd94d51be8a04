// The files that one run of `costfence install` works on. All edits wait in memory for finish().
#pragma once

#include <map>

#include "cli/install/ini_file.h"
#include "cli/install/install.h"
#include "cli/install/places.h"
#include "cli/terminal.h"

namespace costfence::cli {

class Site {
 public:
  explicit Site(const InstallOptions& options);

  const InstallOptions& options;
  const Places places;

  IniFile& drivers() { return ini(places.drivers); }
  // Both as unixODBC searches them, first to last.
  std::vector<IniFile*> driver_files();
  std::vector<IniFile*> dsn_files();
  IniFile& ini(const std::filesystem::path& path);
  // The file that the driver reads for connections through this twin.
  TextFile& policy_of(const std::string& twin);

  // The key that tells our sections from everyone else's.
  IniKey signature() const;
  bool owns(const IniSection& section) const;

  void report(std::string_view verb, std::string_view text, Style style = Style::plain);
  // Saves, unless this is a dry run, and then prints what was reported.
  void finish();

 private:
  std::map<std::filesystem::path, IniFile> inis_;
  std::map<std::filesystem::path, TextFile> policies_;
  std::string report_;
};

struct FoundSection : IniSection {
  IniFile* file;
};

std::optional<FoundSection> find_section(const std::vector<IniFile*>& files, std::string_view name);

}  // namespace costfence::cli
