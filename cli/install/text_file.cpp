#include "cli/install/text_file.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <list>
#include <system_error>

#include "cli/draft.h"
#include "support/text.h"

namespace costfence::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_file_bytes = std::size_t{16} << 20;
constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

std::string content_of(const fs::path& path) {
  return fs::exists(path) ? read_file(path, max_file_bytes) : "";
}

// Unlike canonical(), this follows a link to a file that is not there yet.
fs::path behind_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

}  // namespace

TextFile::TextFile(fs::path path, mode_t mode)
    : path_(std::move(path)), mode_(mode), original_(content_of(path_)) {
  std::string_view rest = original_;
  if (rest.starts_with(utf8_mark)) byte_order_mark_ = utf8_mark;
  rest.remove_prefix(byte_order_mark_.size());
  line_end_ = rest.find("\r\n") == std::string_view::npos ? "\n" : "\r\n";
  for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos;) {
    lines_.emplace_back(rest.substr(0, end + 1));
    rest.remove_prefix(end + 1);
  }
  last_line_is_open_ = !rest.empty();
  if (last_line_is_open_) lines_.push_back(std::string(rest) + line_end_);
}

std::string_view TextFile::line(std::size_t index) const {
  const std::string_view text = lines_.at(index);
  return text.substr(0, text.size() - (text.ends_with("\r\n") ? 2 : 1));
}

std::string TextFile::text() const {
  std::string text = byte_order_mark_;
  for (const std::string& line : lines_) text += line;
  if (last_line_is_open_ && text.ends_with(line_end_)) text.resize(text.size() - line_end_.size());
  return text;
}

void TextFile::insert(std::size_t before, const Lines& lines) {
  auto place = lines_.begin() + static_cast<std::ptrdiff_t>(before);
  for (const std::string& line : lines) place = lines_.insert(place, line + line_end_) + 1;
}

void TextFile::erase(std::size_t first, std::size_t end) {
  lines_.erase(lines_.begin() + static_cast<std::ptrdiff_t>(first),
               lines_.begin() + static_cast<std::ptrdiff_t>(end));
}

void TextFile::save(std::span<const TextFile* const> files) {
  std::list<Draft> drafts;
  for (const TextFile* file : files) {
    if (!file->changed()) continue;
    if (content_of(file->path_) != file->original_) {
      throw std::runtime_error(
          fmt::format("{} has just been changed by another program", file->path_.string()));
    }
    const fs::path destination = behind_links(file->path_);
    Draft& draft = drafts.emplace_back(destination);
    if (file->delete_if_empty_ && file->size() == 0) continue;
    make_folders(destination.parent_path());
    draft.write_as_edit(file->text(), file->mode_);
  }
  for (Draft& draft : drafts) draft.commit();
}

void make_folders(const fs::path& folder) {
  const mode_t previous = umask(S_IWGRP | S_IWOTH);
  std::error_code error;
  fs::create_directories(folder, error);
  umask(previous);
  if (error) throw std::system_error(error, "cannot make " + folder.string());
}

}  // namespace costfence::cli
