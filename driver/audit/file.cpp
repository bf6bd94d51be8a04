#include "audit/file.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <system_error>
#include <thread>

#include "support/log.h"
#include "support/process.h"
#include "support/scope_exit.h"
#include "support/text.h"

namespace costfence::audit {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view line_start = "{\"v\":";

[[noreturn]] void fail(const std::string& path) {
  throw std::system_error(errno, std::generic_category(), path);
}

void write_all(int descriptor, std::string_view bytes, const std::string& path) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail(path);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

// Lives as long as the process. Its lock on the file orders the processes; its mutex, the threads.
class File {
 public:
  explicit File(std::string path) : path_(std::move(path)) {}

  void open() {
    const std::lock_guard lock(mutex_);
    if (!is_standard_error() && !size_if_current()) reopen();
  }

  void append(std::string_view line, std::uint64_t max_bytes) {
    const std::lock_guard lock(mutex_);
    try {
      is_standard_error() ? write_all(STDERR_FILENO, line, path_) : append_to_file(line, max_bytes);
    } catch (const std::system_error& error) {
      ++lost_;
      if (CoarseClock::now() < next_complaint_) return;
      next_complaint_ = CoarseClock::now() + 60s;
      log::error(fmt::format("cannot write the audit log, {} events lost so far: {}", lost_,
                             error.what()));
    }
  }

 private:
  bool is_standard_error() const { return same_letters(path_, "stderr"); }

  // None once logrotate, or another of our processes, has moved the file away. Asking for its times
  // as well, as stat() does, would make each write update them on disk.
  std::optional<off_t> size_if_current() const {
    struct statx now {};
    const bool current = descriptor_ >= 0 &&
                         statx(AT_FDCWD, path_.c_str(), 0, STATX_INO | STATX_SIZE, &now) == 0 &&
                         now.stx_ino == opened_.st_ino &&
                         makedev(now.stx_dev_major, now.stx_dev_minor) == opened_.st_dev;
    return current ? std::optional(static_cast<off_t>(now.stx_size)) : std::nullopt;
  }

  void reopen() {
    constexpr mode_t private_mode = S_IRUSR | S_IWUSR | S_IRGRP;
    const int fresh =
        ::open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, private_mode);
    if (fresh < 0) fail(path_);
    if (descriptor_ >= 0) close(descriptor_);
    descriptor_ = fresh;
    end_ = 0;
    if (fstat(descriptor_, &opened_) != 0) fail(path_);
    if (S_ISREG(opened_.st_mode) && (opened_.st_mode & S_IROTH) != 0 &&
        fchmod(descriptor_, opened_.st_mode & ~S_IRWXO) != 0) {
      log::error(
          fmt::format("{} is readable by everyone, and this user cannot change that", path_));
    }
  }

  // A process that was suspended while it held the lock must not hold up all the others.
  bool lock_file() const {
    for (int tries = 0; tries < 1000; ++tries) {
      if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
      if (errno != EWOULDBLOCK) break;
      tries < 100 ? std::this_thread::yield() : std::this_thread::sleep_for(100us);
    }
    return false;
  }

  void append_to_file(std::string_view line, std::uint64_t max_bytes) {
    constexpr int most_tries = 10;  // then the file that is open will do
    for (int tries = 1;; ++tries, reopen()) {
      if (descriptor_ < 0) continue;
      const bool locked = lock_file();
      const ScopeExit unlock([&] { flock(descriptor_, LOCK_UN); });
      auto size = size_if_current();
      if (!size && tries < most_tries) continue;
      if (size && locked && S_ISREG(opened_.st_mode)) {
        if (*size != end_) size = mend_last_line(*size);
        const bool full = max_bytes > 0 && *size > 0 && *size + line.size() > max_bytes;
        if (full && rotate()) continue;
      }
      write_all(descriptor_, line, path_);
      end_ = size.value_or(0) + static_cast<off_t>(line.size());
      return;
    }
  }

  // A writer that was killed, or met a full disk, may have left half an event. Returns the new
  // size.
  off_t mend_last_line(off_t size) const {
    char last = '\n';
    if (size == 0 || pread(descriptor_, &last, 1, size - 1) != 1 || last == '\n') return size;
    constexpr off_t longest_line = 1 << 20;
    std::string tail(static_cast<std::size_t>(std::min(size, longest_line)), '\0');
    const off_t start = size - static_cast<off_t>(tail.size());
    if (pread(descriptor_, tail.data(), tail.size(), start) != static_cast<ssize_t>(tail.size()))
      fail(path_);
    const std::size_t begin = tail.rfind('\n') + 1;
    const std::string_view fragment = std::string_view(tail).substr(begin);
    const bool torn = line_start.starts_with(fragment.substr(0, line_start.size())) &&
                      !nlohmann::json::accept(fragment);
    if (torn && ftruncate(descriptor_, start + static_cast<off_t>(begin)) == 0)
      return start + static_cast<off_t>(begin);
    write_all(descriptor_, "\n", path_);  // someone else's text, or a whole event, stays
    return size + 1;
  }

  // Never overwrites or deletes an older file.
  bool rotate() const {
    const std::string stamp =
        fmt::format("{}.{:%Y%m%dT%H%M%SZ}", path_, fmt::gmtime(std::time(nullptr)));
    std::string name = stamp;
    for (int number = 2; access(name.c_str(), F_OK) == 0; ++number)
      name = fmt::format("{}-{:04}", stamp, number);
    return rename(path_.c_str(), name.c_str()) == 0;
  }

  std::string path_;
  std::mutex mutex_;
  int descriptor_ = -1;
  struct stat opened_ {};
  off_t end_ = 0;  // the size after our last line
  std::uint64_t lost_ = 0;
  CoarseClock::time_point next_complaint_;
};

struct Files {
  std::mutex mutex;
  std::map<std::string, File> by_path;
};

File& file_at(const std::string& path) {
  auto& files = process_wide<Files>();
  const std::lock_guard lock(files.mutex);
  return files.by_path.try_emplace(path, path).first->second;
}

}  // namespace

void open(const Destination& destination) { file_at(destination.path).open(); }

void append(const Destination& destination, std::string_view line) noexcept {
  try {
    file_at(destination.path).append(line, destination.max_bytes);
  } catch (const std::exception& error) {
    log::error(error.what());
  }
}

}  // namespace costfence::audit
