// Everything at once, on connections that threads share and on connections of their own.

#include <cstdlib>
#include <deque>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "stress/scenarios.h"

namespace costfence::stress {
namespace {

constexpr int thread_count = 32;
constexpr int threads_that_share = 16;
constexpr int threads_per_shared_connection = 4;
constexpr int ids_per_thread = 1'000'000;

struct Line {
  Line(const client::Environment& environment, const std::string& string)
      : connection(environment, string) {
    client::Statement(connection).execute("CREATE TABLE #scratch (n int)");
  }

  client::Connection connection;
  // Without MARS, open rows make a connection busy. Writes need no such turn-taking.
  std::shared_mutex rows;
};

// Threads start at different steps, so that every step meets every other.
void take_step(Line& line, int step, int id) {
  const client::Connection& connection = line.connection;
  if (step == 0) {
    const std::unique_lock alone(line.rows);
    return expect_order(connection, 7 + id % 2);
  }
  const std::shared_lock together(line.rows);
  switch (step) {
    case 1:
      return expect_run(connection, write_to("dbo.cheap", 0));  // cached
    case 2:
      return expect_run(connection, write_to("dbo.cheap", id));
    case 3:
      return expect_refusal(connection, write_to("dbo.costly", 0));  // cached
    case 4:
      return expect_refusal(connection, write_to("dbo.costly", id));
    case 5:
      return expect_run(connection, write_to("#scratch", id));
    case 6:
      return expect_refusal(connection, write_to("#scratch", id) + " FROM dbo.costly");
    case 7:
      return expect_stop(connection, id);
    case 8:
      return expect_cancel(connection, write_to("dbo.slow_to_plan", id));
    default:
      return expect_cancel(connection, write_to("dbo.slow_to_run", id));
  }
}

// Goes on until the policy is edited to allow dbo.borderline, which the test does once every
// thread has said that it is through.
void work(Line& line, int thread, int rounds) {
  constexpr int steps = 10;
  for (int turn = 1;; ++turn) {
    const int id = thread * ids_per_thread + turn;
    take_step(line, (thread + turn) % steps, id);
    const std::shared_lock together(line.rows);
    if (try_run(line.connection, write_to("dbo.borderline", id))) {
      return require(turn >= rounds * steps, "allowed before the policy was edited");
    }
    if (turn + 1 == rounds * steps) say("through");
  }
}

}  // namespace

void threads(const std::string& string, int rounds) {
  const client::Environment environment;
  std::deque<Line> shared;
  for (int i = 0; i < threads_that_share / threads_per_shared_connection; ++i) {
    shared.emplace_back(environment, string);
  }
  std::deque<std::jthread> workers;
  for (int thread = 0; thread < thread_count; ++thread) {
    workers.emplace_back([&, thread] {
      try {
        if (thread < threads_that_share) {
          return work(shared[thread / threads_per_shared_connection], thread, rounds);
        }
        Line own(environment, string);
        work(own, thread, rounds);
      } catch (const std::exception& error) {
        // The others would wait for this one for ever.
        fmt::print(stderr, "thread {}: {}\n", thread, error.what());
        std::_Exit(EXIT_FAILURE);
      }
    });
  }
}

}  // namespace costfence::stress
