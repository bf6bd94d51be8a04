#include "gate/judge.h"

#include <gtest/gtest.h>

#include <vector>

namespace costfence::gate {
namespace {

constexpr std::size_t cache_bytes = std::size_t{32} << 20;

// Gives every statement the same plan, and counts how often it is asked.
class CountingEngine final : public engines::Engine {
 public:
  std::shared_ptr<const engines::Reading> read(std::string text,
                                               const policy::Settings&) const override {
    auto reading = std::make_shared<engines::Reading>();
    reading->text = std::move(text);
    reading->work = engines::Work::query;
    reading->markers = 1;
    return reading;
  }
  std::shared_ptr<const std::string> context(const engines::Reading&) override { return context_; }
  engines::Price price(const engines::Request&) override {
    ++prices;
    return {plan};
  }
  bool transaction_survived(const engines::Reading&, const std::stop_token&) override {
    return true;
  }

  plan::Plan plan{.statements = 1};
  std::size_t prices = 0;

 private:
  std::shared_ptr<const std::string> context_ = std::make_shared<std::string>();
};

class Judging : public testing::Test {
 protected:
  Judging() {
    engines::schema_changed();
    settings.max_cost = 1;
  }

  // Of so many texts that a connection knows, for how many a verdict is still held anywhere.
  std::size_t remembered(std::size_t texts, const std::string& value) {
    const sql::Parameters parameters{
        .bound = 1, .read = [&](std::size_t, std::size_t) {
          return sql::Values{{.state = sql::Value::State::text, .data = value}};
        }};
    const auto judge = [&](Known& known) {
      gate::Run run([] {});
      Check check(run, Seconds{0});
      Judge(engine, settings, check, false).judge(known, parameters);
    };
    std::vector<Known> all(texts);
    for (std::size_t i = 0; i < texts; ++i) {
      all[i].reading = engine.read(std::to_string(i), settings);
      judge(all[i]);
    }
    engine.prices = 0;
    std::for_each(all.rbegin(), all.rend(), judge);
    return texts - engine.prices;
  }

  CountingEngine engine;
  policy::Settings settings;
};

TEST_F(Judging, SmallVerdictsAreAllRemembered) { EXPECT_EQ(remembered(1000, "x"), 1000); }

TEST_F(Judging, LongValuesAreRememberedOnlyWithinTheCachesSize) {
  const std::string value(100'000, 'x');
  const std::size_t count = remembered(1000, value);
  EXPECT_GT(count, 0);
  EXPECT_LT(count * value.size(), cache_bytes);
}

TEST_F(Judging, TheSameGoesForTheLargePlansOfRefusals) {
  engine.plan.cost = 2;
  engine.plan.nodes.resize(200);
  const std::size_t count = remembered(1000, "x");
  EXPECT_GT(count, 0);
  EXPECT_LT(count * engine.plan.nodes.size() * sizeof(plan::Node), cache_bytes);
}

}  // namespace
}  // namespace costfence::gate
