// Forking, reconnecting, unloading and exiting.

#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "stress/scenarios.h"

namespace costfence::stress {
namespace {

using namespace std::chrono_literals;

void use(const client::Connection& connection, int id) {
  expect_run(connection, write_to("dbo.cheap", id));
  expect_refusal(connection, write_to("dbo.costly", id));
  expect_stop(connection, id);
  expect_order(connection, 7);
}

void connect_and_use(const std::string& string, int id) {
  const client::Environment environment;
  use(client::Connection(environment, string), id);
}

// Leaves through exit(), which runs the libraries' clean-up but frees no inherited handle.
template <class Work>
void in_child(Work work) {
  const pid_t child = fork();
  require(child >= 0, "cannot fork");
  if (child == 0) {
    alarm(30);  // a child that hangs must not outlive the test
    try {
      work();
    } catch (const std::exception& error) {
      fmt::print(stderr, "child: {}\n", error.what());
      std::_Exit(EXIT_FAILURE);
    }
    std::exit(EXIT_SUCCESS);
  }
  int status = 0;
  require(waitpid(child, &status, 0) == child, "cannot wait for the child");
  require(status == 0, fmt::format("the child ended with status {:#x}", status));
}

std::ptrdiff_t entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

// Taken while a statement is open, so that the watchdog thread is always among those counted.
void report_resources(const client::Environment& environment, const std::string& string) {
  const client::Connection connection(environment, string);
  client::Statement statement(connection);
  statement.execute(write_to("dbo.cheap", 0));
  const auto heap = mallinfo2();
  pause_at(fmt::format("{} {} {}", heap.uordblks + heap.hblkhd, entries_in("/proc/self/fd"),
                       entries_in("/proc/self/task")));
}

}  // namespace

void forks(const std::string& string, int children) {
  const client::Environment environment;
  const client::Connection connection(environment, string);
  int id = 0;
  use(connection, ++id);
  // The child inherits a watchdog that counts as running, though it has no thread there.
  client::Statement watched(connection);
  watched.execute("DELETE FROM dbo.cheap");
  for (int child = 0; child < children; ++child) {
    in_child([] {});
    in_child([&, own = ++id] { connect_and_use(string, own); });
    use(connection, ++id);
  }
}

void cycles(const std::string& string, int count) {
  const client::Environment environment;
  const auto cycle = [&](int times) {
    for (int i = 0; i < times; ++i) {
      const client::Connection connection(environment, string);
      expect_order(connection, 7 + i % 2);
      if (i % 10 == 0) expect_refusal(connection, write_to("dbo.costly", 0));
    }
    report_resources(environment, string);
  };
  cycle(100);  // fills whatever is made once
  cycle(count);
}

// Freeing its last connection and environment makes the manager unload the driver.
void unload(const std::string& string, int count) {
  for (int id = 1; id <= count; ++id) {
    connect_and_use(string, id);
    std::this_thread::sleep_for(50ms);  // the watchdog wakes meanwhile
  }
  pause_at("unloaded");
}

// Side connections are still busy with plans that their callers gave up on.
void exit_while_pricing(const std::string& string, int count) {
  const client::Environment environment;
  const client::Connection connection(environment, string);
  use(connection, 1);
  for (int id = 1; id <= count; ++id) expect_cancel(connection, write_to("dbo.slow_to_plan", id));
  std::exit(EXIT_SUCCESS);
}

}  // namespace costfence::stress
