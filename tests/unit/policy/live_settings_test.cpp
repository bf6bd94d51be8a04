#include "policy/live_settings.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <thread>

#include "unit/scratch.h"

namespace costfence::policy {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Live : public testing::Test {
 protected:
  void write_limit(const std::string& limit) {
    folder.write("policy.yaml", "dsns:\n  shop:\n    max_cost: " + limit);
  }
  LiveSettings connect() { return {path, {"shop", ""}}; }
  static void wait_for_next_look() { std::this_thread::sleep_for(std::chrono::seconds(1)); }
  std::string logged() { return read_file(folder.path("log"), 10'000); }

  ScratchFolder folder;
  std::string path = folder.path("policy.yaml");
  ScopedVariable log{"COSTFENCE_LOG", folder.write("log", "")};
};

TEST_F(Live, ConnectingNeedsAReadableFile) {
  EXPECT_THAT(
      [&] { connect(); },
      ThrowsMessage<Error>(path + ": cannot read the policy file: No such file or directory"));
  folder.write("policy.yaml", std::string((1 << 20) + 1, '#'));
  EXPECT_THAT([&] { connect(); }, ThrowsMessage<Error>(HasSubstr("over 1 MB")));
}

TEST_F(Live, ConnectionsShareOneParse) {
  write_limit("1");
  LiveSettings first = connect();
  write_limit("1");
  EXPECT_EQ(connect().current(), first.current());
}

TEST_F(Live, AnEditShowsEvenWithTheSameSizeAndTime) {
  write_limit("1");
  const auto time = std::filesystem::last_write_time(path);
  LiveSettings open = connect();
  write_limit("2");
  std::filesystem::last_write_time(path, time);
  EXPECT_EQ(connect().current()->max_cost, 2);
  wait_for_next_look();
  EXPECT_EQ(open.current()->max_cost, 2);
}

TEST_F(Live, ANewConnectionSeesAChangedVariable) {
  ScopedVariable variable("COSTFENCE_TEST_VALUE", std::nullopt);
  write_limit("${COSTFENCE_TEST_VALUE}");
  EXPECT_THROW(connect(), Error);
  variable.set("3");
  EXPECT_EQ(connect().current()->max_cost, 3);
}

TEST_F(Live, AnEditThatChangesNothingKeepsThePointer) {
  write_limit("1");
  LiveSettings open = connect();
  const auto before = open.current();
  write_limit("1.0 # the same");
  wait_for_next_look();
  EXPECT_EQ(open.current(), before);
}

TEST_F(Live, ABrokenEditStopsOnlyNewConnectionsAndIsLoggedOnce) {
  write_limit("1");
  LiveSettings first = connect();
  LiveSettings second = connect();
  write_limit("1,5");
  EXPECT_THAT([&] { connect(); }, ThrowsMessage<Error>(HasSubstr(path + ":3: max_cost")));
  wait_for_next_look();
  EXPECT_EQ(first.current()->max_cost, 1);
  EXPECT_EQ(second.current()->max_cost, 1);
  EXPECT_THAT(logged(), HasSubstr(path + ":3: max_cost"));
  EXPECT_EQ(std::ranges::count(logged(), '\n'), 1);

  std::filesystem::remove(path);
  wait_for_next_look();
  EXPECT_EQ(first.current()->max_cost, 1);
  EXPECT_EQ(second.current()->max_cost, 1);
  EXPECT_EQ(std::ranges::count(logged(), '\n'), 2);

  write_limit("4");
  wait_for_next_look();
  EXPECT_EQ(first.current()->max_cost, 4);
}

TEST_F(Live, AnEditMustMeetTheRequirement) {
  const auto needs_limit = [](const Settings& settings) {
    if (!settings.max_cost) throw Error("no limit");
  };
  write_limit("1");
  LiveSettings open = connect();
  open.require(needs_limit);
  folder.write("policy.yaml", "dsns:\n  shop:\n");
  EXPECT_THROW(connect().require(needs_limit), Error);
  wait_for_next_look();
  EXPECT_EQ(open.current()->max_cost, 1);
  EXPECT_THAT(logged(), HasSubstr("no limit"));
}

}  // namespace
}  // namespace costfence::policy
