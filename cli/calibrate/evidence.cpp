#include "cli/calibrate/evidence.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/audit_reader.h"
#include "cli/limit_steps.h"
#include "support/bounded_map.h"
#include "support/text.h"

namespace costfence::cli::calibration {
namespace {

constexpr std::size_t most_examples = 5;
constexpr std::size_t example_bytes = 200;
constexpr std::size_t remembered_sql_bytes = 8U << 20;

double round_up(double value, bool in_bytes = false) {
  return limit_steps(in_bytes)[step_for(value, in_bytes)];
}

double band_of(double cost, bool in_bytes) {
  const std::size_t decades = (step_for(cost, in_bytes) + steps_in_decade - 1) / steps_in_decade;
  return limit_steps(in_bytes)[decades * steps_in_decade];
}

bool outdoes(double seconds, const Example& other, bool slow) {
  return slow ? seconds > other.seconds : seconds < other.seconds;
}

bool has_place(const std::vector<Example>& examples, double seconds, bool slow) {
  return examples.size() < most_examples || outdoes(seconds, examples.back(), slow);
}

// Keeps `examples` in order, with each shape once.
void offer(std::vector<Example>& examples, Example example, bool slow) {
  const auto same = std::ranges::find(examples, example.fingerprint, &Example::fingerprint);
  if (same != examples.end()) {
    if (!outdoes(example.seconds, *same, slow)) return;
    examples.erase(same);
  }
  const auto place = std::ranges::find_if(
      examples, [&](const Example& other) { return outdoes(example.seconds, other, slow); });
  examples.insert(place, std::move(example));
  if (examples.size() > most_examples) examples.pop_back();
}

// What is kept of a check until its statement ends.
struct Started {
  Evidence* evidence;
  double cost;
  std::array<char, 16> fingerprint{};

  std::string_view shape() const {
    const std::string_view padded(fingerprint.data(), fingerprint.size());
    return padded.substr(0, padded.find('\0'));
  }
};

class Gatherer {
 public:
  Gatherer(Log& log, double max_seconds) : log_(log), max_seconds_(max_seconds) {}

  std::optional<Started> on_check(const CheckEvent& check) {
    Evidence& evidence = evidence_for(check);
    ++evidence.statements;
    if (check.time.value_or(0) >= evidence.entry_time) {
      evidence.entry = check.entry.empty() && check.dsn != "defaults" ? check.dsn : check.entry;
      evidence.entry_time = check.time.value_or(0);
    }
    if (check.code == gate::Code::unpriced || check.verdict == "unknown") ++evidence.unpriced;
    if (!check.cost || check.kind == "metadata") return std::nullopt;

    ++evidence.priced;
    Step& step = evidence.steps[evidence.step_of(*check.cost)];
    ++step.priced;
    if (check.runs()) step.dollars += check.dollars.value_or(0);
    Started started{&evidence, *check.cost};
    check.fingerprint.copy(started.fingerprint.data(), started.fingerprint.size());
    if (sql_.find(started.shape()) == nullptr) {
      const std::string_view start = check.sql.substr(0, example_bytes + 1);
      sql_.put(started.shape(), std::string(start), start.size());
    }
    return started;
  }

  void on_done(const Started& started, const DoneEvent& done) {
    // A stopped statement is at least that slow, which tells nothing if it was stopped early.
    const bool stopped = done.outcome == Outcome::stopped && done.seconds >= max_seconds_;
    if (done.outcome != Outcome::ok && !stopped) return;
    const bool slow = stopped || done.seconds > max_seconds_;

    Evidence& evidence = *started.evidence;
    ++evidence.timed;
    evidence.stopped += stopped ? 1 : 0;
    Band& band = evidence.bands[band_of(started.cost, evidence.in_bytes)];
    ++band.times[round_up(done.seconds)];
    ++band.count;
    band.slow += slow ? 1 : 0;
    band.slowest = std::max(band.slowest, done.seconds);

    Step& step = evidence.steps[evidence.step_of(started.cost)];
    Runs& runs = slow ? step.slow : step.fast;
    ++runs.count;
    runs.seconds += done.seconds;
    runs.log_seconds += std::log(std::max(done.seconds, 1e-6));
    if (!has_place(runs.examples, done.seconds, slow)) return;
    const std::string* const sql = sql_.find(started.shape());
    offer(runs.examples,
          {std::string(started.shape()), sql != nullptr ? *sql : "", started.cost, done.seconds},
          slow);
  }

 private:
  Evidence& evidence_for(const CheckEvent& check) {
    const auto named = [this](std::string_view name) -> Evidence& {
      Evidence& evidence = log_.dsns[lower(name)];
      if (evidence.dsn.empty()) evidence.dsn = name;
      return evidence;
    };
    Evidence* evidence = &named(check.dsn.empty() ? "defaults" : check.dsn);
    if (evidence->priced == 0 && evidence->engine.empty()) evidence->in_bytes = check.in_bytes();
    if (!check.cost || check.engine.empty()) return *evidence;
    // Units differ by engine, so a name that has served two is kept apart.
    if (!evidence->engine.empty() && evidence->engine != check.engine) {
      evidence = &named(fmt::format("{} ({})", evidence->dsn, check.engine));
    }
    evidence->engine = check.engine;
    evidence->in_bytes = check.in_bytes();
    return *evidence;
  }

  Log& log_;
  double max_seconds_;
  BoundedMap<std::string> sql_{remembered_sql_bytes};
};

}  // namespace

double Evidence::step_of(double cost) const { return round_up(cost, in_bytes); }

void Runs::add(const Runs& other, bool slow) {
  count += other.count;
  seconds += other.seconds;
  log_seconds += other.log_seconds;
  for (Example example : other.examples) {
    example.sql = one_line(example.sql, example_bytes);
    offer(examples, std::move(example), slow);
  }
}

double Band::median() const {
  std::uint64_t seen = 0;
  for (const auto& [seconds, statements] : times) {
    seen += statements;
    if (seen * 2 >= count) return std::min(seconds, slowest);
  }
  return 0;
}

Log gather(std::span<const std::string> files, double max_seconds) {
  Log log;
  Gatherer gatherer(log, max_seconds);
  const ReadTotals totals = read_audit<Started>(
      files, [&](const CheckEvent& check) { return gatherer.on_check(check); },
      [&](const Started& started, const DoneEvent& done) { gatherer.on_done(started, done); });
  log.skipped_lines = totals.skipped;
  return log;
}

}  // namespace costfence::cli::calibration
