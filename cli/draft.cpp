#include "cli/draft.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "support/scope_exit.h"

namespace costfence::cli {

Draft::~Draft() {
  if (!path_.empty()) unlink(path_.c_str());
}

void Draft::write_as_edit(std::string_view text, mode_t mode_if_new) {
  struct stat old {};
  if (stat(destination_.c_str(), &old) != 0) return write(text, mode_if_new);
  if (!S_ISREG(old.st_mode)) {
    throw std::runtime_error(destination_.string() + " is not a regular file");
  }
  check(access(destination_.c_str(), W_OK) == 0);
  write_as(text, old.st_mode & ALLPERMS, &old);
}

void Draft::write_as(std::string_view text, mode_t mode, const struct stat* owner) {
  std::string name = destination_.string() + ".XXXXXX";
  const int file = mkstemp(name.data());
  check(file >= 0);
  path_ = name;
  const ScopeExit closer([file] { close(file); });
  check(owner == nullptr || fchown(file, owner->st_uid, owner->st_gid) == 0);
  check(fchmod(file, mode) == 0);
  while (!text.empty()) {
    const ssize_t written = ::write(file, text.data(), text.size());
    check(written > 0);
    text.remove_prefix(static_cast<std::size_t>(written));
  }
  check(fsync(file) == 0);
}

void Draft::commit() {
  check((path_.empty() ? unlink(destination_.c_str())
                       : std::rename(path_.c_str(), destination_.c_str())) == 0);
  path_.clear();
}

void Draft::check(bool succeeded) const {
  if (succeeded) return;
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot write " + destination_.string());
}

}  // namespace costfence::cli
