#include "cli/install/ini_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace costfence::cli {
namespace {

constexpr std::size_t longest_line = 998;  // unixODBC reads the rest as another line

std::string key_line(std::string_view key, std::string_view value) {
  std::string line = fmt::format("{} = {}", key, value);
  if (line.size() > longest_line || line.find_first_of("\r\n") != std::string::npos) {
    throw std::runtime_error(
        fmt::format("the value of {} does not fit a line of an ini file", key));
  }
  return line;
}

auto named(std::string_view name) {
  return [name](const auto& item) { return same_letters(item.name, name); };
}

}  // namespace

std::string IniSection::get(std::string_view key) const {
  const auto found = std::ranges::find_if(keys, named(key));
  return found == keys.end() ? "" : found->value;
}

IniFile::IniFile(std::filesystem::path path, mode_t mode) : TextFile(std::move(path), mode) {
  if (is_binary() || has_byte_order_mark()) {
    throw std::runtime_error(
        fmt::format("unixODBC cannot read {}; save it as UTF-8 without a byte-order mark",
                    this->path().string()));
  }
}

std::vector<IniSection> IniFile::sections() const {
  std::vector<IniSection> sections;
  for (std::size_t i = 0; i < size(); ++i) {
    const std::string_view text = trim(line(i));
    if (text.starts_with('[')) {
      sections.push_back({std::string(trim(text.substr(1, text.find(']') - 1))), {}, i});
    } else if (!sections.empty() && !text.empty() && text[0] != ';' && text[0] != '#') {
      const std::size_t equals = text.find('=');
      const std::string_view value = equals == text.npos ? "" : text.substr(equals + 1);
      sections.back().keys.push_back(
          {std::string(trim(text.substr(0, equals))), std::string(trim(value)), i});
    }
  }
  return sections;
}

std::optional<IniSection> IniFile::find(std::string_view name) const {
  const std::vector<IniSection> all = sections();
  const auto found = std::ranges::find_if(all, named(name));
  return found == all.end() ? std::nullopt : std::optional(*found);
}

void IniFile::add(const IniSection& section) {
  Lines lines(size() == 0 ? 0 : 1);
  lines.push_back(fmt::format("[{}]", section.name));
  for (const IniKey& key : section.keys) lines.push_back(key_line(key.name, key.value));
  insert(size(), lines);
}

void IniFile::set(std::string_view section, std::string_view key, std::string_view value) {
  const IniSection found = find(section).value_or(IniSection{});
  if (found.get(key) == value) return;
  const auto old = std::ranges::find_if(found.keys, named(key));
  if (old != found.keys.end()) erase(old->line, old->line + 1);
  insert(old == found.keys.end() ? found.line + 1 : old->line, {key_line(key, value)});
}

void IniFile::remove(std::string_view section) {
  const std::optional<IniSection> found = find(section);
  if (!found) return;
  // Comments after the last key belong to whatever follows.
  std::size_t first = found->line;
  std::size_t end = (found->keys.empty() ? first : found->keys.back().line) + 1;
  if (first > 0 && line(first - 1).empty()) {
    --first;
  } else if (first == 0 && end < size() && line(end).empty()) {
    ++end;
  }
  erase(first, end);
}

}  // namespace costfence::cli
