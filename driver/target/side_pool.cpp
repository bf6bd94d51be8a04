#include "target/side_pool.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "sql/diagnostic.h"
#include "support/log.h"
#include "support/process.h"

namespace costfence::target {
namespace {

using namespace std::chrono_literals;

constexpr auto idle_lifetime = 60s;
constexpr auto login_timeout = 30s;
constexpr auto patience_at_exit = 1s;
// A caller can go through any number of databases and settings, each with a recipe of its own.
constexpr std::size_t max_idle_connections = 32;
// Going to sleep and being woken takes as long as a nearby server does to answer. While answers
// come within this time, a caller polls for the next one instead.
constexpr auto quick_answer = 500us;

using Clock = std::chrono::steady_clock;

struct Job {
  enum class State { queued, running, done, abandoned };

  std::shared_ptr<const Recipe> recipe;
  Work work;
  std::stop_source stop;
  std::atomic<State> state = State::queued;  // changed under the pool's lock
  std::exception_ptr failure;
  std::condition_variable finished;
  Clock::time_point submitted = Clock::now();
  bool expected_soon = false;
};

// One connection, and how a job is done on it.
class SideConnection {
 public:
  bool is_open() const { return session_.has_value(); }
  bool was_refused() const { return refused_; }
  void close() { session_.reset(); }

  // Returns whether the connection can serve again.
  bool perform(Job& job) noexcept {
    for (bool may_be_stale = is_open();; may_be_stale = false) {
      try {
        if (!is_open()) open(job);
        Lease lease{*session_, job.stop.get_token()};
        job.work(lease);
        return lease.reusable;
      } catch (...) {
        if (!may_be_stale || job.stop.stop_requested()) {
          job.failure = std::current_exception();
          return false;
        }
        log::info("a side connection failed after being idle, and is being replaced");
        close();
      }
    }
  }

 private:
  void open(const Job& job) {
    const Recipe& recipe = *job.recipe;
    login_ = recipe.login;
    try {
      session_.emplace(*login_.library);
      session_->open(login_, login_timeout);
      recipe.set_up(*session_, job.stop.get_token());
    } catch (const sql::Error& error) {
      log::info(fmt::format("no side connection: SQLSTATE {}, native error {}", error.first().state,
                            error.first().native));
      refused_ = true;
      throw Unreachable(error.what());
    }
    log::info("opened a side connection");
  }

  Login login_;  // the driver keeps pointers into it
  std::optional<Session> session_;
  bool refused_ = false;
};

class Pool {
 public:
  // Registered after the target was loaded, so that it runs before the target's own clean-up.
  Pool() {
    std::atexit([] { process_wide<Pool>().quiesce(); });
  }

  std::shared_ptr<Job> submit(std::shared_ptr<const Recipe> recipe, Work work) {
    auto job = std::make_shared<Job>();
    job->recipe = std::move(recipe);
    job->work = std::move(work);
    const std::lock_guard lock(mutex_);
    Group& group = groups_[job->recipe->key];
    job->expected_soon = group.answers_quickly;
    group.queue.push_back(job);
    dispatch(job->recipe->key);
    return job;
  }

  bool wait(const std::shared_ptr<Job>& job, const std::stop_token& stop) {
    const auto done = [&] { return job->state == Job::State::done; };
    const auto still_quick = [&] { return Clock::now() - job->submitted < quick_answer; };
    while (job->expected_soon && !done() && still_quick()) std::this_thread::yield();

    const std::stop_callback on_stop(stop, [&] {
      const std::lock_guard lock(mutex_);
      job->finished.notify_one();
    });
    std::unique_lock lock(mutex_);
    job->finished.wait(lock, [&] { return done() || stop.stop_requested(); });
    if (const auto group = groups_.find(job->recipe->key); group != groups_.end())
      group->second.answers_quickly = still_quick();
    if (done()) {
      if (job->failure) std::rethrow_exception(std::exchange(job->failure, nullptr));
      return true;
    }
    Group& group = groups_[job->recipe->key];
    if (job->state.exchange(Job::State::abandoned) == Job::State::running) {
      --group.workers;  // it may never come back, and must not hold up the next statement
      // A driver's cancel can block for as long as the server does.
      start_background_thread([job] { job->stop.request_stop(); });
    } else {
      std::erase(group.queue, job);
    }
    dispatch(job->recipe->key);
    return false;
  }

 private:
  struct Group {
    std::deque<std::shared_ptr<Job>> queue;
    std::size_t workers = 0;
    bool answers_quickly = false;
  };
  struct IdleWorker {
    const std::string& key;
    std::shared_ptr<Job> job;
    bool dismissed = false;
    std::condition_variable wake;
  };

  static std::shared_ptr<Job> take_job(Group& group) {
    auto job = std::move(group.queue.front());
    group.queue.pop_front();
    job->state = Job::State::running;
    return job;
  }

  // Gives a waiting job to the worker that was busy last, so that spare ones run out their time.
  void dispatch(const std::string& key, bool may_connect = true) {
    Group& group = groups_[key];
    if (group.queue.empty()) {
      if (group.workers == 0) groups_.erase(key);
      return;
    }
    const auto idle =
        std::ranges::find_if(idle_, [&](const IdleWorker* worker) { return worker->key == key; });
    if (idle != idle_.end()) {
      (*idle)->job = take_job(group);
      (*idle)->wake.notify_one();
      idle_.erase(idle);
      ++active_;
    } else if (may_connect && group.workers < group.queue.front()->recipe->max_connections) {
      start_background_thread(
          [this, job = group.queue.front()]() mutable { serve(std::move(job)); });
      take_job(group);
      ++group.workers;
      ++active_;
    }
  }

  void serve(std::shared_ptr<Job> job) {
    const std::string key = job->recipe->key;
    SideConnection connection;
    std::unique_lock lock(mutex_, std::defer_lock);
    while (job) {
      const bool reusable = connection.perform(*job);
      lock.lock();
      if (connection.was_refused() && leave_to_others(job)) {
        lock.unlock();
        break;
      }
      const bool abandoned = job->state.exchange(Job::State::done) == Job::State::abandoned;
      job->finished.notify_one();
      job.reset();
      if (reusable && !abandoned) job = next_job(key, lock);
      if (!job && !abandoned) {
        --groups_[key].workers;
        dispatch(key);
      }
      lock.unlock();
    }
    connection.close();
    lock.lock();
    rest();
  }

  // A server that allows no more logins may still serve the connections that it has.
  bool leave_to_others(const std::shared_ptr<Job>& job) {
    if (job->state == Job::State::abandoned) return false;
    Group& group = groups_[job->recipe->key];
    if (group.workers == 1) return false;
    --group.workers;
    job->failure = nullptr;
    job->state = Job::State::queued;
    group.queue.push_front(job);
    dispatch(job->recipe->key, false);
    return true;
  }

  // Waits for work; none comes if the connection is to close.
  std::shared_ptr<Job> next_job(const std::string& key, std::unique_lock<std::mutex>& lock) {
    if (Group& group = groups_[key]; !group.queue.empty()) return take_job(group);
    IdleWorker self{key};
    idle_.push_front(&self);
    if (idle_.size() > max_idle_connections) {
      idle_.back()->dismissed = true;
      idle_.back()->wake.notify_one();
      idle_.pop_back();
    }
    rest();
    self.wake.wait_for(lock, idle_lifetime, [&] { return self.job || self.dismissed; });
    if (exiting_) self.wake.wait(lock, [&] { return self.job != nullptr; });
    if (!self.job) {
      idle_.remove(&self);
      ++active_;
    }
    return self.job;
  }

  void rest() {
    if (--active_ == 0) all_resting_.notify_all();
  }

  // No thread of ours should be inside a driver that is being torn down.
  void quiesce() {
    std::unique_lock lock(mutex_);
    exiting_ = true;
    all_resting_.wait_for(lock, patience_at_exit, [&] { return active_ == 0; });
  }

  std::mutex mutex_;
  std::map<std::string, Group> groups_;
  std::list<IdleWorker*> idle_;  // the one that was busy last comes first
  std::size_t active_ = 0;       // threads that may be inside a driver
  std::condition_variable all_resting_;
  bool exiting_ = false;
};

}  // namespace

void start_on_side(std::shared_ptr<const Recipe> recipe, Work work) {
  process_wide<Pool>().submit(std::move(recipe), std::move(work));
}

bool finish_on_side(std::shared_ptr<const Recipe> recipe, Work work, const std::stop_token& stop) {
  if (stop.stop_requested()) return false;  // abandoning the job would cost a good connection
  auto& pool = process_wide<Pool>();
  return pool.wait(pool.submit(std::move(recipe), std::move(work)), stop);
}

}  // namespace costfence::target
