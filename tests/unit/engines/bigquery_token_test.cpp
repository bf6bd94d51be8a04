#include <gtest/gtest.h>

#include "engines/bigquery/token.h"
#include "engines/engine.h"
#include "unit/scratch.h"

namespace costfence::engines::bigquery {
namespace {

using namespace std::chrono_literals;

class BigQueryTokens : public testing::Test {
 protected:
  void offer(std::string_view token) { folder_.write("token", token); }
  std::string token_at(Seconds time, const std::string& rejected = "") {
    return tokens_.get({"cat", folder_.path("token")}, rejected, CoarseClock::time_point(time), {});
  }

 private:
  ScratchFolder folder_;
  Tokens tokens_;
};

TEST_F(BigQueryTokens, AreRenewedAfterTenMinutesHoweverOftenTheyAreUsed) {
  offer("first");
  EXPECT_EQ(token_at(1h), "first");
  offer("second");
  EXPECT_EQ(token_at(1h + 599s), "first");
  EXPECT_EQ(token_at(1h + 600s), "second");
  offer("third");
  EXPECT_EQ(token_at(1h + 1199s), "second");
}

TEST_F(BigQueryTokens, AnOldOneDoesNotStandInForAFailedRenewal) {
  offer("first");
  EXPECT_EQ(token_at(1h), "first");
  offer("");
  EXPECT_THROW(token_at(2h), CheckFailed);
  offer("second");
  EXPECT_EQ(token_at(2h), "second");
}

TEST_F(BigQueryTokens, AreRenewedOnceHoweverManyCallersAreRejected) {
  offer("first");
  EXPECT_EQ(token_at(1h), "first");
  offer("second");
  EXPECT_EQ(token_at(1h, "first"), "second");
  offer("third");
  EXPECT_EQ(token_at(1h, "first"), "second");
}

}  // namespace
}  // namespace costfence::engines::bigquery
