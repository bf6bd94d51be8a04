#include "cli/line_reader.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <memory>
#include <set>
#include <system_error>
#include <vector>

#include "support/text.h"

namespace costfence::cli {
namespace {

constexpr std::size_t longest_line = 4U << 20;
constexpr std::size_t block = 256U << 10;

class Progress {
 public:
  // `total` is 0 where it is not known, as for a pipe.
  explicit Progress(std::uint64_t total) : total_(total) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (shown_) std::fputs("\r\x1b[K", stderr);
  }

  void advance(std::size_t bytes) {
    constexpr std::size_t width = 30;
    read_ += bytes;
    const auto now = std::chrono::steady_clock::now();
    if (!shown_ || now < next_) return;
    next_ = now + std::chrono::milliseconds(100);
    if (total_ == 0) return fmt::print(stderr, "\rReading: {} MB", read_ >> 20);
    const std::uint64_t percent = std::min(read_, total_) * 100 / total_;
    fmt::print(stderr, "\rReading [{:<{}}] {:3}%", std::string(percent * width / 100, '#'), width,
               percent);
  }

 private:
  bool shown_ = isatty(STDERR_FILENO) == 1 && environment("TERM") != "dumb";
  std::uint64_t total_;
  std::uint64_t read_ = 0;
  std::chrono::steady_clock::time_point next_;
};

[[noreturn]] void fail(std::string_view name) {
  throw std::system_error(errno, std::generic_category(), std::string(name));
}

std::string_view name_of(const std::string& path) {
  return path == "-" ? std::string_view("standard input") : path;
}

void split(std::FILE* file, std::string_view name, Progress& progress,
           const std::function<void(const Line&)>& on_line) {
  std::vector<char> buffer(longest_line + block + line_padding);
  std::uint64_t number = 0;
  const auto deliver = [&](std::string_view text) {
    // On any line, since files may have been joined with cat.
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    on_line({text, name, ++number});
  };
  std::size_t held = 0;  // the start of a line that has not ended yet
  while (const std::size_t got = std::fread(buffer.data() + held, 1, block, file)) {
    std::string_view rest(buffer.data(), held + got);
    for (auto end = rest.find('\n', held); end != std::string_view::npos; end = rest.find('\n')) {
      deliver(rest.substr(0, std::min(end, longest_line)));
      rest.remove_prefix(end + 1);
    }
    held = std::min(rest.size(), longest_line);
    if (rest.data() != buffer.data()) std::memmove(buffer.data(), rest.data(), held);
    progress.advance(got);
  }
  if (std::ferror(file) != 0) fail(name);
  if (held > 0) deliver({buffer.data(), held});
}

}  // namespace

void read_lines(std::span<const std::string> files,
                const std::function<void(const Line&)>& on_line) {
  std::vector<std::string> distinct;
  std::set<std::pair<dev_t, ino_t>> seen;
  std::uint64_t total = 0;
  bool sized = true;
  for (const std::string& path : files) {
    struct stat status {};
    if ((path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status)) != 0) {
      fail(name_of(path));
    }
    if (!seen.emplace(status.st_dev, status.st_ino).second) continue;
    distinct.push_back(path);
    total += status.st_size;
    sized = sized && S_ISREG(status.st_mode);
  }

  Progress progress(sized ? total : 0);
  for (const std::string& path : distinct) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
        path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb"),
        &std::fclose);
    if (!file) fail(name_of(path));
    split(file.get(), name_of(path), progress, on_line);
  }
}

}  // namespace costfence::cli
