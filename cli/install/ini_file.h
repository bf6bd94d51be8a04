// odbc.ini or odbcinst.ini, as text: unixODBC's own writer drops comments.
#pragma once

#include <optional>

#include "cli/install/text_file.h"

namespace costfence::cli {

struct IniKey {
  std::string name;
  std::string value;
  std::size_t line = 0;
};

struct IniSection {
  std::string name;
  std::vector<IniKey> keys;
  std::size_t line = 0;

  // Empty if it is absent. Names ignore case, and the first of its name counts.
  std::string get(std::string_view key) const;
};

class IniFile : public TextFile {
 public:
  IniFile(std::filesystem::path path, mode_t mode);

  std::vector<IniSection> sections() const;
  std::optional<IniSection> find(std::string_view name) const;

  void add(const IniSection& section);
  // These two take the name of a section that exists.
  void set(std::string_view section, std::string_view key, std::string_view value);
  void remove(std::string_view section);
};

}  // namespace costfence::cli
