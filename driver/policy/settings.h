// What the policy file says about one DSN. docs/policy.md describes each key.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "policy/bigquery.h"
#include "policy/budget.h"
#include "support/process.h"

namespace costfence::policy {

enum class Mode { enforce, observe };
enum class AuditSql { masked, full };
enum class Unpriced { refuse, allow };
enum class Engine { automatic, sqlserver, postgresql, bigquery, none };

inline bool is_redis_url(std::string_view ledger) {
  return ledger.starts_with("redis://") || ledger.starts_with("rediss://");
}

struct Settings {
  std::string entry;  // its name under `dsns`, or empty for `defaults` alone

  std::string hash;  // of all that follows

  Mode mode = Mode::enforce;
  Engine engine = Engine::automatic;
  std::optional<double> max_cost;
  bool max_cost_from_defaults = false;  // then it is in SQL Server's units
  std::optional<double> max_scan;       // in bytes
  std::optional<double> max_dollars;
  BigQuery bigquery;
  Unpriced unpriced = Unpriced::refuse;
  std::vector<std::string> allow_procedures;
  Seconds max_seconds{30};  // zero is no limit, here and below
  Seconds leash_seconds{5};
  Seconds pricing_seconds{10};  // above zero
  Seconds cache_seconds{60};

  std::string audit;  // a file, "stderr", or empty for none
  AuditSql audit_sql = AuditSql::masked;
  double audit_max_mb = 256;  // zero is no limit

  std::uint64_t max_rows = 0;  // zero is no cap, here and below
  std::uint64_t max_result_tokens = 0;
  std::vector<Budget> budgets;
  std::optional<Approvals> approvals;
  std::string ledger;  // a file, or a URL that may hold a password

  bool observes() const { return mode == Mode::observe; }
  bool operator==(const Settings&) const = default;
};

}  // namespace costfence::policy
