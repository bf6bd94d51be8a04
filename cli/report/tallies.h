// Sums whose size does not grow with the log.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>
#include "cli/json.h"

namespace costfence::cli {

// Cost against time: exact sums for the slider, and cells for the plot.
class CostAndTime {
 public:
  explicit CostAndTime(bool in_bytes) : in_bytes_(in_bytes) {}

  void add_statement(double cost, double dollars_spent);
  void add_run(double cost, double elapsed_ms);
  Json steps() const;
  // For the slider: from the round limit below the costs to the one above them.
  Json stops(std::optional<double> limit) const;
  Json points() const;

 private:
  struct Step {
    std::uint64_t statements = 0, timed = 0, slow = 0;
    double elapsed_ms = 0, slowest_ms = 0, dollars = 0;
  };
  struct Cell {
    std::uint64_t runs = 0;
    double log_costs = 0, log_times = 0;
  };

  double within_slider(double cost) const;
  std::size_t place_of(double cost) const;

  bool in_bytes_;
  std::map<std::size_t, Step> steps_;  // by place among the limit steps
  std::map<std::pair<long, long>, Cell> cells_;
};

// Refusals in up to 100 equal periods, which widen as the log's span grows.
class Timeline {
 public:
  void add(double time, bool refused, bool observed);
  Json describe() const;

 private:
  struct Period {
    std::uint64_t refused = 0, would_refuse = 0;
  };

  std::int64_t seconds_ = 1;
  std::map<std::int64_t, Period> periods_;  // by start
};

// Rows by the hash of what they describe. When it is full, the half of least weight is forgotten.
template <class Row>
class Ranking {
 public:
  Row* find(std::size_t key) {
    const auto found = rows_.find(key);
    return found == rows_.end() ? nullptr : &found->second;
  }

  Row& operator[](std::size_t key) {
    if (rows_.size() == capacity && !rows_.contains(key)) {
      const auto keys = heaviest_first();
      for (std::size_t i = capacity / 2; i < capacity; ++i) rows_.erase(keys[i]);
      forgot_ = true;
    }
    return rows_[key];
  }

  bool forgot() const { return forgot_; }

  Json describe(std::size_t most) const {
    auto top = Json::array();
    for (const std::size_t key : heaviest_first()) {
      if (top.size() < most) top.push_back(rows_.at(key).describe());
    }
    return {{"top", top}, {"total", rows_.size()}};
  }

 private:
  static constexpr std::size_t capacity = 4000;

  std::vector<std::size_t> heaviest_first() const {
    std::vector<std::pair<double, std::size_t>> weights;
    weights.reserve(rows_.size());
    for (const auto& [key, row] : rows_) weights.emplace_back(-row.weight(), key);
    std::ranges::sort(weights);
    std::vector<std::size_t> keys(weights.size());
    std::ranges::transform(weights, keys.begin(), [](const auto& each) { return each.second; });
    return keys;
  }

  std::unordered_map<std::size_t, Row> rows_;
  bool forgot_ = false;
};

}  // namespace costfence::cli
