// Replaces a file whole, or not at all.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace costfence::cli {

// A new file beside `destination`, which is gone again unless it has taken that one's place.
// Failures throw std::system_error, which names the destination.
class Draft {
 public:
  explicit Draft(std::filesystem::path destination) : destination_(std::move(destination)) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  // As a file of this process's, whatever the destination is now.
  void write(std::string_view text, mode_t mode) { write_as(text, mode, nullptr); }
  // Keeps the mode and owner of a destination that exists, which must be writable.
  void write_as_edit(std::string_view text, mode_t mode_if_new);
  // A draft that was never written deletes its destination.
  void commit();

 private:
  void write_as(std::string_view text, mode_t mode, const struct stat* owner);
  void check(bool succeeded) const;

  std::filesystem::path destination_;
  std::string path_;
};

}  // namespace costfence::cli
