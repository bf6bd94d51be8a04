#include "cli/report/summary.h"

#include <fmt/format.h>

#include <optional>

#include "cli/audit_reader.h"
#include "cli/json.h"
#include "cli/report/tallies.h"
#include "support/bounded_map.h"
#include "support/text.h"

namespace costfence::cli {
namespace {

constexpr std::size_t most_dsns = 100;
constexpr std::size_t most_rows = 10;
constexpr std::size_t longest_sql = 1500;
constexpr double retry_seconds = 600;

std::size_t key_of(std::string_view text) { return std::hash<std::string_view>{}(text); }
std::string label(std::string_view text) { return one_line(text, 200); }

struct Usage {
  std::uint64_t statements = 0, refusals = 0;
  double elapsed_ms = 0;
  std::optional<double> dollars;  // only where costs are bytes

  void add_dollars(const CheckEvent& check, bool counts) {
    if (check.in_bytes()) dollars = dollars.value_or(0) + (counts ? check.dollars.value_or(0) : 0);
  }
  void count(bool refused) {
    ++statements;
    if (refused) ++refusals;
  }
  Json added_to(Json row) const {
    row.update({{"statements", statements}, {"refusals", refusals}, {"elapsed_ms", elapsed_ms}});
    if (dollars) row["dollars"] = *dollars;
    return row;
  }
};

struct Agent {
  std::string name;
  double spent = 0;
  Usage usage;

  double weight() const { return spent; }
  Json describe() const { return usage.added_to({{"name", name}, {"spent", spent}}); }
};

struct Shape {
  std::string sql, intent;  // these and the findings are of its costliest statement
  Json findings = Json::array();
  double cost = 0, highest_cost = 0;
  Usage usage;

  double weight() const { return cost; }
  Json describe() const {
    return usage.added_to({{"sql", sql},
                           {"intent", intent},
                           {"findings", findings},
                           {"cost", cost},
                           {"highest_cost", highest_cost}});
  }
};

struct Index {
  Json definition = Json::object();
  std::uint64_t removed = 0;
  double saved = 0;

  double weight() const { return static_cast<double>(removed); }
  Json describe() const {
    Json row = definition;
    row.update({{"removed", removed}, {"saved", saved}});
    return row;
  }
};

class Dsn;

// What a `done` event needs of its `check`.
struct Running {
  Dsn* dsn = nullptr;
  std::size_t agent = 0, shape = 0;
  std::optional<double> cost;  // only where a limit applies to it
};

class Dsn {
 public:
  explicit Dsn(bool in_bytes) : costs_(in_bytes) {}

  Running add(const CheckEvent& check) {
    const bool refused = check.verdict == "refuse";
    const bool observed = check.mode == "observe";
    usage_.count(refused);
    usage_.add_dollars(check, check.runs());
    if (observed) ++observed_;
    if (observed && refused) ++would_refuse_;
    if (!check.cost) ++unpriced_;
    if (check.time) {
      first_ = std::min(*check.time, first_.value_or(*check.time));
      if (check.time >= last_) std::tie(last_, limit_) = std::tie(check.time, check.limit);
      timeline_.add(*check.time, refused, observed);
    }

    Running running{this, key_of(check.agent),
                    key_of(check.fingerprint.empty() ? check.sql : check.fingerprint),
                    std::nullopt};
    Agent& agent = agents_[running.agent];
    if (agent.usage.statements == 0) agent.name = label(check.agent);
    agent.usage.count(refused);
    agent.usage.add_dollars(check, check.runs());
    if (check.runs()) agent.spent += check.cost.value_or(0);

    if (check.kind == "metadata" || check.kind == "control") return running;
    if (!observed && check.time) add_attempt(check, refused);
    if (!check.cost) return running;
    running.cost = check.cost;
    costs_.add_statement(*check.cost, check.runs() ? check.dollars.value_or(0) : 0);
    add_shape(shapes_[running.shape], check, refused);
    if (check.code == gate::Code::over_limit && check.limit && !check.in_bytes())
      add_indexes(check);
    return running;
  }

  void add(const Running& running, const DoneEvent& done) {
    const double elapsed_ms = done.seconds * 1000;
    usage_.elapsed_ms += elapsed_ms;
    if (done.outcome == Outcome::stopped) ++stopped_;
    if (Agent* agent = agents_.find(running.agent)) agent->usage.elapsed_ms += elapsed_ms;
    if (!running.cost) return;
    if (Shape* shape = shapes_.find(running.shape)) shape->usage.elapsed_ms += elapsed_ms;
    // How soon a statement failed says nothing of how long it takes.
    if (done.outcome != Outcome::error) costs_.add_run(*running.cost, elapsed_ms);
  }

  bool forgot() const { return agents_.forgot() || shapes_.forgot() || indexes_.forgot(); }

  Json describe() const {
    Json described{{"statements", usage_.statements},
                   {"observed", observed_},
                   {"refused", usage_.refusals - would_refuse_},
                   {"would_refuse", would_refuse_},
                   {"unpriced", unpriced_},
                   {"stopped", stopped_},
                   {"elapsed_ms", usage_.elapsed_ms},
                   {"first", or_null(first_)},
                   {"last", or_null(last_)},
                   {"limit", or_null(limit_)},
                   {"retries", {{"attempts", retries_}, {"passed", retries_passed_}}},
                   {"costs", costs_.steps()},
                   {"stops", costs_.stops(limit_)},
                   {"points", costs_.points()},
                   {"timeline", timeline_.describe()},
                   {"agents", agents_.describe(most_rows)},
                   {"shapes", shapes_.describe(most_rows)},
                   {"indexes", indexes_.describe(most_rows)}};
    if (usage_.dollars) described["dollars"] = *usage_.dollars;
    return described;
  }

 private:
  void add_attempt(const CheckEvent& check, bool refused) {
    const std::string caller = fmt::format("{}\n{}", check.agent, check.run);
    if (const double* refused_at = last_refusals_.find(caller)) {
      if (*check.time >= *refused_at && *check.time - *refused_at <= retry_seconds) {
        ++retries_;
        if (check.runs()) ++retries_passed_;
      }
      last_refusals_.erase(caller);
    }
    if (refused) last_refusals_.put(caller, *check.time, sizeof(double));
  }

  static void add_shape(Shape& shape, const CheckEvent& check, bool refused) {
    if (shape.usage.statements == 0 || *check.cost > shape.highest_cost) {
      shape.highest_cost = *check.cost;
      shape.sql = one_line(check.sql, longest_sql);
      shape.intent = label(check.intent);
      shape.findings = Json::array();
      for (const LoggedFinding& found : check.findings()) {
        shape.findings.push_back({{"kind", label(found.kind)},
                                  {"table", label(found.table)},
                                  {"column", label(found.column)}});
      }
    }
    shape.cost += *check.cost;
    shape.usage.count(refused);
    shape.usage.add_dollars(check, true);
  }

  void add_indexes(const CheckEvent& check) {
    std::vector<LoggedIndex> candidates = check.missing_indexes();
    const char* const source = candidates.empty() ? "finding" : "optimizer";
    if (candidates.empty()) {
      for (const LoggedFinding& found : check.findings()) {
        if (found.kind != "unindexed_filter" || found.column.empty()) continue;
        candidates.push_back({found.table, {found.column}, {}, found.share});
      }
    }
    std::vector<std::size_t> counted;
    for (const LoggedIndex& candidate : candidates) {
      const double saved = *check.cost * candidate.saving;
      if (*check.cost - saved > *check.limit) continue;
      const std::size_t key =
          key_of(fmt::format("{}\n{}\n{}", candidate.table, fmt::join(candidate.keys, "\t"),
                             fmt::join(candidate.include, "\t")));
      if (std::ranges::count(counted, key) > 0) continue;
      counted.push_back(key);
      Index& index = indexes_[key];
      if (index.removed++ == 0) {
        index.definition = {{"table", label(candidate.table)},
                            {"keys", candidate.keys},
                            {"include", candidate.include},
                            {"source", source}};
      }
      index.saved += saved;
    }
  }

  Usage usage_;
  std::uint64_t observed_ = 0, would_refuse_ = 0, unpriced_ = 0, stopped_ = 0;
  std::uint64_t retries_ = 0, retries_passed_ = 0;
  std::optional<double> first_, last_, limit_;
  CostAndTime costs_;
  Timeline timeline_;
  Ranking<Agent> agents_;
  Ranking<Shape> shapes_;
  Ranking<Index> indexes_;
  BoundedMap<double> last_refusals_{std::size_t{4} << 20};
};

}  // namespace

Summary summarize(std::span<const std::string> files) {
  std::map<std::pair<std::string, std::string>, Dsn> dsns;  // by name and engine
  std::uint64_t left_out = 0;
  const ReadTotals totals = read_audit<Running>(
      files,
      [&](const CheckEvent& check) -> std::optional<Running> {
        // The names of DSNs ignore case.
        std::pair key(lower(check.dsn), std::string(check.engine));
        if (dsns.size() < most_dsns || dsns.contains(key)) {
          return dsns.try_emplace(std::move(key), check.in_bytes()).first->second.add(check);
        }
        ++left_out;
        return std::nullopt;
      },
      [](const Running& running, const DoneEvent& done) { running.dsn->add(running, done); });

  std::vector<Json> described;
  std::vector<std::string> notes;
  for (const auto& [key, dsn] : dsns) {
    described.push_back(dsn.describe());
    described.back().update({{"name", label(key.first)}, {"engine", label(key.second)}});
    if (dsn.forgot()) {
      notes.push_back(fmt::format(
          "{} has too many shapes, agents or indexes to follow each one. The least were dropped "
          "along the way, so figures in its tables may be too low.",
          label(key.first)));
    }
  }
  std::ranges::stable_sort(described, std::greater{},
                           [](const Json& dsn) { return dsn["statements"].get<std::uint64_t>(); });
  if (left_out > 0) {
    notes.push_back(
        fmt::format("Statements left out, of DSNs past the first {}: {}.", most_dsns, left_out));
  }
  if (totals.skipped > 0) {
    notes.push_back(fmt::format("Lines skipped as torn or foreign: {}.", totals.skipped));
  }
  const Json data{{"v", 1}, {"dsns", described}, {"notes", notes}};
  return {json_text(data, -1), totals.checks};
}

}  // namespace costfence::cli
