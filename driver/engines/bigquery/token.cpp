#include "engines/bigquery/token.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>

#include "engines/engine.h"
#include "support/scope_exit.h"
#include "support/text.h"

namespace costfence::engines::bigquery {
namespace {

// Tokens last an hour, but gcloud may hand out one that has had most of it.
constexpr Seconds lifetime{600};
constexpr std::size_t max_token_bytes = 16384;

[[noreturn]] void fail(const Command& command, std::string_view what) {
  constexpr std::size_t max_name_bytes = 80;
  throw CheckFailed(
      {fmt::format("the token command ({}) {}", one_line(command.front(), max_name_bytes), what),
       "ask the operator to log in again, or to mend token_command in the policy"});
}

// In a process group of its own, with none of the host's input, blocked signals or error output.
pid_t spawn(Command command, int output) {
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  const ScopeExit release([&] {
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
  });
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  if (const int error =
          posix_spawnp(&child, words.front(), &files, &attributes, words.data(), environ);
      error != 0) {
    fail(command, fmt::format("did not start: {}", std::generic_category().message(error)));
  }
  return child;
}

std::string fetch_token(const Command& command, const std::stop_token& stop) {
  constexpr int poll_ms = 20;
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0)
    fail(command, "did not start: no file descriptor is free");
  const ScopeExit close_reader([&] { close(pipe[0]); });
  pid_t child = 0;
  {
    const ScopeExit close_writer([&] { close(pipe[1]); });
    child = spawn(command, pipe[1]);
  }

  std::string output;
  int status = 0;
  // If the host ignores or reaps its children, waitpid() fails, and the output alone decides.
  for (bool ended = false, drained = false; !ended || !drained;) {
    if (stop.stop_requested() || output.size() > max_token_bytes) {
      if (!ended && kill(-child, SIGKILL) == 0) waitpid(child, &status, 0);
      fail(command, "gave no token");
    }
    ended = ended || waitpid(child, &status, WNOHANG) != 0;
    pollfd readable{drained ? -1 : pipe[0], POLLIN, 0};
    if (poll(&readable, 1, ended ? 0 : drained ? 1 : poll_ms) <= 0) {
      drained |= ended;
      continue;
    }
    std::array<char, 4096> block{};
    const ssize_t count = read(pipe[0], block.data(), block.size());
    drained = count <= 0;
    if (count > 0) output.append(block.data(), static_cast<std::size_t>(count));
  }
  if (status != 0)
    fail(command, WIFEXITED(status) ? fmt::format("ended with status {}", WEXITSTATUS(status))
                                    : "was killed");
  const std::string_view token = trim(output);
  // It goes into a header.
  if (token.empty() || std::ranges::any_of(token, [](char c) { return c <= ' ' || c > '~'; }))
    fail(command, "printed something other than one token");
  return std::string(token);
}

}  // namespace

std::string Tokens::get(const Command& command, const std::string& rejected,
                        CoarseClock::time_point now, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  Kept& kept = by_command_[command];
  if (!fetched_.wait(lock, stop, [&] { return !kept.being_fetched; }))
    fail(command, "gave no token");
  if (kept.token != rejected && now < kept.expires) return kept.token;

  kept.being_fetched = true;
  const ScopeExit release([&] {
    if (!lock.owns_lock()) lock.lock();
    kept.being_fetched = false;
    fetched_.notify_all();
  });
  lock.unlock();
  std::string token = fetch_token(command, stop);
  lock.lock();
  kept.expires = now + lifetime;
  return kept.token = std::move(token);
}

std::string access_token(const Command& command, const std::string& rejected,
                         const std::stop_token& stop) {
  return process_wide<Tokens>().get(command, rejected, CoarseClock::now(), stop);
}

}  // namespace costfence::engines::bigquery
