#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace costfence {

// A cache from text to values that forgets what was used least lately. It keeps two generations:
// when the young one is full the old one is dropped, and an entry that is used moves to the young.
// Not thread-safe.
template <class Value>
class BoundedMap {
 public:
  explicit BoundedMap(std::size_t max_bytes) : generation_bytes_(max_bytes / 2) {}

  // Valid until the next call.
  Value* find(std::string_view key) {
    if (const auto found = young_.find(key); found != young_.end()) return &found->second.value;
    const auto found = old_.find(key);
    if (found == old_.end()) return nullptr;
    auto node = old_.extract(found);
    make_room(node.mapped().bytes);
    return &young_.insert(std::move(node)).position->second.value;
  }

  // `value_bytes` is an estimate. An entry that would fill a generation is not kept.
  void put(std::string_view key, Value value, std::size_t value_bytes) {
    erase(key);
    const std::size_t bytes = key.size() + value_bytes + entry_overhead;
    if (bytes > generation_bytes_) return;
    make_room(bytes);
    young_.emplace(key, Entry{std::move(value), bytes});
  }

  void erase(std::string_view key) {
    if (const auto found = old_.find(key); found != old_.end()) old_.erase(found);
    if (const auto found = young_.find(key); found != young_.end()) {
      young_bytes_ -= found->second.bytes;
      young_.erase(found);
    }
  }

 private:
  static constexpr std::size_t entry_overhead = 128;

  struct Entry {
    Value value;
    std::size_t bytes;
  };
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Generation = std::unordered_map<std::string, Entry, Hash, std::equal_to<>>;

  void make_room(std::size_t bytes) {
    if (young_bytes_ + bytes > generation_bytes_) {
      old_ = std::exchange(young_, {});
      young_bytes_ = 0;
    }
    young_bytes_ += bytes;
  }

  std::size_t generation_bytes_;
  std::size_t young_bytes_ = 0;
  Generation young_;
  Generation old_;
};

}  // namespace costfence
