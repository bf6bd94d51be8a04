// Edits of other people's text files that leave every other byte as it was.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace costfence::cli {

using Lines = std::vector<std::string>;

class TextFile {
 public:
  // A missing file reads as empty, and gets `mode` if it is ever saved.
  TextFile(std::filesystem::path path, mode_t mode);

  const std::filesystem::path& path() const { return path_; }
  std::size_t size() const { return lines_.size(); }
  // Without the line's end.
  std::string_view line(std::size_t index) const;
  std::string text() const;
  bool changed() const { return text() != original_; }
  // UTF-16, say, whose lines cannot be told by their bytes.
  bool is_binary() const { return original_.find('\0') != std::string::npos; }
  bool has_byte_order_mark() const { return !byte_order_mark_.empty(); }

  void insert(std::size_t before, const Lines& lines);
  void erase(std::size_t first, std::size_t end);
  void delete_if_empty() { delete_if_empty_ = true; }

  // Writes a complete copy of each changed file beside it, and only then renames them all, in
  // order. Mode, owner and symbolic links stay.
  static void save(std::span<const TextFile* const> files);

 private:
  std::filesystem::path path_;
  mode_t mode_;
  std::string original_;
  std::string byte_order_mark_;
  std::string line_end_;
  bool last_line_is_open_ = false;
  bool delete_if_empty_ = false;
  Lines lines_;  // each with its own end
};

// Makes the folder and its parents so that every user can enter them, whatever the umask.
void make_folders(const std::filesystem::path& folder);

}  // namespace costfence::cli
