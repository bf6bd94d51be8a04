#include "support/process.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <stdexcept>

#include "support/log.h"
#include "support/scope_exit.h"
#include "unit/scratch.h"

namespace costfence {
namespace {

struct Counter {
  int count = 0;
};

bool blocks(int signal) {
  sigset_t mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &mask);
  return sigismember(&mask, signal) == 1;
}

TEST(Process, AForkedChildStartsAfresh) {
  process_wide<Counter>().count = 7;
  const pid_t child = fork();
  if (child == 0) _exit(process_wide<Counter>().count);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(process_wide<Counter>().count, 7);
}

TEST(Process, BackgroundThreadsTakeNoSignals) {
  const auto blocked = std::make_shared<std::promise<bool>>();
  auto answer = blocked->get_future();
  const bool before = blocks(SIGUSR1);
  start_background_thread([blocked] { blocked->set_value(blocks(SIGINT) && blocks(SIGUSR1)); });
  EXPECT_TRUE(answer.get());
  EXPECT_EQ(blocks(SIGUSR1), before);
}

TEST(ScopeExit, RunsWhenAnExceptionPasses) {
  int runs = 0;
  const auto fail = [&] {
    const ScopeExit count([&] { ++runs; });
    throw std::runtime_error("failed");
  };
  EXPECT_THROW(fail(), std::runtime_error);
  EXPECT_EQ(runs, 1);
}

TEST(Log, WritesOneLineForEachMessageOnlyWhenAsked) {
  const ScratchFolder folder;
  ScopedVariable destination("COSTFENCE_LOG", folder.path("log"));
  log::info("first {}\nforged");
  destination.set(std::nullopt);
  log::info("second");
  EXPECT_THAT(read_file(folder.path("log"), 1000),
              testing::MatchesRegex("[^\n]* info: first [{][}] forged\n"));
}

}  // namespace
}  // namespace costfence
