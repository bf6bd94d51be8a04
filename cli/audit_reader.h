// Streams audit logs (docs/audit.md), and pairs each `done` event with its `check`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "gate/refusal.h"

namespace simdjson::dom {
class object;
}

namespace costfence::cli {

struct LoggedFinding {
  std::string_view kind, table, column;
  double share = 0;
};

struct LoggedIndex {
  std::string_view table;
  std::vector<std::string_view> keys, include;
  double saving = 0;
};

// Its text lasts only until the callback returns, is empty where the log has null, and may hold
// control characters: see printable().
struct CheckEvent {
  std::string_view id, host, policy, mode, engine, dsn, entry, agent, run, intent, sql, fingerprint,
      kind, verdict;
  std::optional<double> time;  // in seconds since 1970, UTC
  std::optional<double> cost, limit, dollars, check_ms;
  gate::Code code{};  // 0 where there is none
  const simdjson::dom::object* source = nullptr;

  std::vector<LoggedFinding> findings() const;
  std::vector<LoggedIndex> missing_indexes() const;
  // Whether `cost` and `limit` are bytes.
  bool in_bytes() const { return engine == "bigquery"; }
  // Whether a `done` event can follow.
  bool runs() const { return mode != "enforce" || (verdict != "refuse" && verdict != "error"); }
};

enum class Outcome : std::uint8_t { ok, error, cancelled, stopped, unknown };

struct DoneEvent {
  std::optional<double> time;  // in seconds since 1970, UTC
  double seconds = 0;          // elapsed
  std::optional<double> rows;
  Outcome outcome = Outcome::unknown;
};

struct ReadTotals {
  std::uint64_t checks = 0;
  std::uint64_t dones = 0;
  std::uint64_t skipped = 0;  // lines that are torn, foreign or of a newer version
};

// Every event of `files` in turn, unpaired; "-" is standard input. Notes and progress go to
// standard error. Throws std::system_error, which names the file.
ReadTotals read_events(std::span<const std::string> files,
                       const std::function<void(const CheckEvent&)>& on_check,
                       const std::function<void(std::string_view id, const DoneEvent&)>& on_done);

// Halves of pairs that wait for the other half. When it is full, the older ones are forgotten.
template <class Half>
class WaitingRoom {
 public:
  void put(std::string_view id, Half half) {
    if (young_.size() == generation) {
      forgotten_ += old_.size();
      old_ = std::exchange(young_, {});
    }
    // So many wait only if pairs lie far apart, and then growing by steps takes most of the time.
    if (young_.size() == crowd && young_.bucket_count() < generation) young_.reserve(generation);
    young_.insert_or_assign(key_of(id), std::move(half));
  }

  std::optional<Half> take(std::string_view id) {
    for (auto* halves : {&young_, &old_}) {
      if (halves->empty()) continue;
      if (auto node = halves->extract(key_of(id))) return std::move(node.mapped());
    }
    return std::nullopt;
  }

  std::uint64_t forgotten() const { return forgotten_; }

 private:
  static constexpr std::size_t crowd = 10000;
  static constexpr std::size_t entry_overhead = 32;
  static constexpr std::size_t generation = (40U << 20) / (sizeof(Half) + entry_overhead);

  static std::size_t key_of(std::string_view id) { return std::hash<std::string_view>{}(id); }

  std::unordered_map<std::size_t, Half> young_, old_;
  std::uint64_t forgotten_ = 0;
};

void note_forgotten(std::uint64_t events);

// Calls `on_check(const CheckEvent&) -> std::optional<Kept>` for each check. If that keeps
// something, `on_done(Kept&, const DoneEvent&)` follows once both events have been read, in either
// order and from any of the files. Memory is bounded by sizeof(Kept), so it should own no text.
template <class Kept, class OnCheck, class OnDone>
ReadTotals read_audit(std::span<const std::string> files, OnCheck on_check, OnDone on_done) {
  WaitingRoom<std::optional<Kept>> checks;  // empty ones too, so that their `done` does not wait
  WaitingRoom<DoneEvent> dones;
  const ReadTotals totals = read_events(
      files,
      [&](const CheckEvent& check) {
        std::optional<Kept> kept = on_check(check);
        if (const auto done = dones.take(check.id)) {
          if (kept) on_done(*kept, *done);
        } else if (check.runs()) {
          checks.put(check.id, std::move(kept));
        }
      },
      [&](std::string_view id, const DoneEvent& done) {
        auto check = checks.take(id);
        if (!check) {
          dones.put(id, done);
        } else if (*check) {
          on_done(**check, done);
        }
      });
  note_forgotten(checks.forgotten() + dones.forgotten());
  return totals;
}

}  // namespace costfence::cli
