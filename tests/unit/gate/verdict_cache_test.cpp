#include "gate/verdict_cache.h"

#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <latch>
#include <thread>
#include <vector>

namespace costfence::gate {
namespace {

using namespace std::chrono_literals;

constexpr Seconds minute = 60s;

class VerdictCache : public testing::Test {
 protected:
  // The cache belongs to the process, and this makes all of it stale.
  VerdictCache() { engines::schema_changed(); }

  QuotePtr keep(const Quote& quote, const std::stop_token& stop = {}) {
    return make_quote_once(key, minute, stop, [&] { return std::make_shared<Quote>(quote); });
  }

  const std::string key = "SELECT n FROM t";
};

TEST_F(VerdictCache, AQuoteIsFoundByItsKeyAlone) {
  EXPECT_EQ(find_quote(key, minute), nullptr);
  const QuotePtr quote = keep({});
  EXPECT_EQ(find_quote(key, minute), quote);
  EXPECT_EQ(keep({}), quote);
  EXPECT_EQ(find_quote(key + " ", minute), nullptr);
}

TEST_F(VerdictCache, EachReaderAppliesItsOwnLifetime) {
  const QuotePtr old = keep({.made = CoarseClock::now() - 90s});
  EXPECT_EQ(find_quote(key, 2 * minute), old);
  EXPECT_EQ(find_quote(key, minute), nullptr);
  EXPECT_NE(keep({}), old);
  EXPECT_EQ(find_quote(key, 0s), nullptr);
}

TEST_F(VerdictCache, DdlMakesAQuoteStale) {
  keep({});
  engines::schema_changed();
  EXPECT_EQ(find_quote(key, minute), nullptr);
}

TEST_F(VerdictCache, DdlDuringPricingMakesItStaleToo) {
  const Quote begun;
  engines::schema_changed();
  EXPECT_NE(keep(begun), nullptr);
  EXPECT_EQ(find_quote(key, minute), nullptr);
}

TEST_F(VerdictCache, APriceFromTheCallersConnectionIsNotShared) {
  EXPECT_NE(keep({.shareable = false}), nullptr);
  EXPECT_EQ(find_quote(key, minute), nullptr);
}

TEST_F(VerdictCache, AFailureIsNotKeptAndHoldsNobodyUp) {
  const auto fail = []() -> QuotePtr { throw std::runtime_error("no plan"); };
  EXPECT_THROW(make_quote_once(key, minute, {}, fail), std::runtime_error);
  EXPECT_EQ(find_quote(key, minute), nullptr);
  EXPECT_NE(keep({}), nullptr);
}

TEST_F(VerdictCache, ThreadsThatMissTogetherPriceOnce) {
  constexpr int threads = 16;
  std::latch arrived(threads);
  std::atomic<int> prices = 0;
  std::vector<std::future<QuotePtr>> quotes(threads);
  for (auto& quote : quotes) {
    quote = std::async(std::launch::async, [&] {
      arrived.count_down();
      return make_quote_once(key, minute, {}, [&] {
        ++prices;
        arrived.wait();
        std::this_thread::sleep_for(20ms);
        return std::make_shared<Quote>();
      });
    });
  }
  for (auto& each : quotes) {
    const QuotePtr quote = each.get();
    EXPECT_EQ(quote, find_quote(key, minute));
  }
  EXPECT_EQ(prices, 1);
}

TEST_F(VerdictCache, AStopEndsTheWaitForAnotherThread) {
  std::latch pricing(1);
  std::latch released(1);
  const std::jthread slow([&] {
    make_quote_once(key, minute, {}, [&] {
      pricing.count_down();
      released.wait();
      return std::make_shared<Quote>();
    });
  });
  pricing.wait();
  std::stop_source stop;
  auto waiter = std::async(std::launch::async, [&] { keep({}, stop.get_token()); });
  EXPECT_EQ(waiter.wait_for(20ms), std::future_status::timeout);
  stop.request_stop();
  EXPECT_EQ(waiter.wait_for(30s), std::future_status::ready);
  released.count_down();
}

}  // namespace
}  // namespace costfence::gate
