#include "support/bounded_map.h"

#include <gtest/gtest.h>

#include <memory>
#include <string>

namespace costfence {
namespace {

constexpr std::size_t entry_bytes = 10'000;
constexpr std::size_t ten_entries = 105'000;

void fill(BoundedMap<int>& map, int first, int count) {
  for (int i = first; i < first + count; ++i) map.put(std::to_string(i), i, entry_bytes);
}

TEST(BoundedMap, FindsTheLastValuePut) {
  BoundedMap<int> map(ten_entries);
  EXPECT_EQ(map.find("a"), nullptr);
  map.put("a", 1, 0);
  map.put("a", 2, 0);
  ASSERT_NE(map.find("a"), nullptr);
  EXPECT_EQ(*map.find("a"), 2);
  EXPECT_EQ(map.find(std::string_view("a\0b", 3)), nullptr);
}

TEST(BoundedMap, HoldsNoMoreThanItsBytesAndAtLeastHalf) {
  BoundedMap<std::shared_ptr<int>> map(ten_entries);
  const auto value = std::make_shared<int>();
  for (int i = 0; i < 200; ++i) {
    map.put(std::to_string(i), value, entry_bytes);
    map.find(std::to_string(i - i % 7));
    const long held = value.use_count() - 1;
    ASSERT_LE(held, 10);
    ASSERT_GE(held, std::min(i + 1, 5));
  }
}

TEST(BoundedMap, KeepsWhatIsUsedAndForgetsWhatIsNot) {
  BoundedMap<int> map(ten_entries);
  fill(map, 0, 2);
  for (int i = 2; i < 100; ++i) {
    fill(map, i, 1);
    ASSERT_NE(map.find("0"), nullptr) << i;
  }
  EXPECT_EQ(map.find("1"), nullptr);
}

TEST(BoundedMap, ReplacingAnEntryTakesNoMoreRoom) {
  BoundedMap<int> map(ten_entries);
  fill(map, 0, 2);
  for (int i = 0; i < 100; ++i) fill(map, 1, 1);
  EXPECT_NE(map.find("0"), nullptr);
}

TEST(BoundedMap, AnOversizedEntryIsNotKeptAndNeitherIsItsOldValue) {
  BoundedMap<int> map(ten_entries);
  fill(map, 0, 2);
  map.put("0", 7, ten_entries / 2);
  const std::string long_key(ten_entries / 2, 'k');
  map.put(long_key, 7, 0);
  EXPECT_EQ(map.find("0"), nullptr);
  EXPECT_EQ(map.find(long_key), nullptr);
  EXPECT_NE(map.find("1"), nullptr);
}

TEST(BoundedMap, EraseReachesBothGenerations) {
  BoundedMap<int> map(ten_entries);
  fill(map, 0, 8);
  map.erase("0");
  map.erase("7");
  EXPECT_EQ(map.find("0"), nullptr);
  EXPECT_EQ(map.find("7"), nullptr);
  EXPECT_NE(map.find("1"), nullptr);
}

}  // namespace
}  // namespace costfence
