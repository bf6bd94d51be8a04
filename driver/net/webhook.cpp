#include "net/webhook.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "net/module.h"
#include "support/log.h"

namespace costfence::net {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int max_attempts = 8;  // after 0.5 s, 1 s, 2 s and so on: about a minute
constexpr std::size_t max_waiting = 1000;
constexpr Seconds timeout = 10s;
// A short-lived program would otherwise end before its request had been sent.
constexpr auto patience_at_exit = 2s;

struct Post {
  std::string url;
  std::string json;
  int attempts = 0;
};

void log_undelivered(std::string_view fault) {
  log::error(fmt::format(
      "a request for approval did not reach the webhook ({}); costfence approvals lists it",
      fault));
}

// Returns how long to wait before the next attempt, if there is to be one.
std::optional<Seconds> attempt(Post& post) {
  std::string fault;
  Seconds pause = 0.5s * (1 << post.attempts++);
  bool may_pass = true;
  try {
    const HttpReply reply = module().open_http()->send({post.url, post.json, {}, timeout}, {});
    if (reply.status / 100 == 2) return std::nullopt;
    fault = fmt::format("HTTP status {}", reply.status);
    may_pass = reply.status >= 500 || reply.status == 429 || reply.status == 408;
    pause = std::clamp<Seconds>(reply.retry_after, pause, 300s);
  } catch (const std::runtime_error& error) {
    fault = error.what();
  }
  if (may_pass && post.attempts < max_attempts) return pause;
  log_undelivered(fault);
  return std::nullopt;
}

class Courier {
 public:
  Courier() {
    std::atexit([] { process_wide<Courier>().finish(); });
  }

  void add(Post post) {
    const std::lock_guard lock(mutex_);
    if (waiting_.size() == max_waiting)
      return log::error("too many requests are waiting for the webhook; one is left out");
    if (!running_) start_background_thread([this] { deliver(); });
    running_ = true;
    waiting_.emplace(Clock::now(), std::move(post));
    changed_.notify_all();
  }

 private:
  void deliver() {
    std::unique_lock lock(mutex_);
    while (!waiting_.empty()) {
      if (const auto due = waiting_.begin()->first; due > Clock::now()) {
        if (exiting_) break;
        changed_.wait_until(lock, due);
        continue;
      }
      Post post = std::move(waiting_.extract(waiting_.begin()).mapped());
      lock.unlock();
      const auto pause = attempt(post);
      lock.lock();
      if (pause)
        waiting_.emplace(Clock::now() + std::chrono::ceil<Clock::duration>(*pause),
                         std::move(post));
    }
    running_ = false;
    changed_.notify_all();
  }

  void finish() {
    std::unique_lock lock(mutex_);
    if (std::exchange(exiting_, true)) return;
    changed_.notify_all();
    changed_.wait_for(lock, patience_at_exit, [this] { return !running_; });
    if (running_ || !waiting_.empty()) log_undelivered("the program ended first");
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<Clock::time_point, Post> waiting_;
  bool running_ = false;
  bool exiting_ = false;
};

}  // namespace

void post_in_background(std::string url, std::string json) {
  try {
    module();  // first, so that our hook at exit runs before its libraries are torn down
    process_wide<Courier>().add({std::move(url), std::move(json)});
  } catch (const std::runtime_error& error) {
    log::error(fmt::format("no webhook can be called: {}", error.what()));
  }
}

}  // namespace costfence::net
