// The two calls that CostFence makes to BigQuery's REST API. Neither can run a query.
#pragma once

#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "plan/table_facts.h"
#include "sql/value.h"

namespace costfence::engines::bigquery {

// Where, and as whom.
struct Service {
  std::string endpoint;  // without a final slash
  std::vector<std::string> token_command;
  std::string project;  // that is billed
  std::string location;
  std::string dataset_project;
  std::string dataset;
  bool legacy_sql = false;
};

struct DryRun {
  std::optional<double> bytes;
  std::string accuracy;
  std::string statement_type;
  std::vector<plan::Table> tables;
};

// ODBC has one type for both.
enum class Timestamps { with_zone, civil };

// Both try again after a rate limit or a server's fault, until a stop is requested. They throw
// sql::Error where BigQuery objects to the statement, and otherwise CheckFailed.
DryRun dry_run(const Service& service, const std::string& sql, std::span<const sql::Value> values,
               Timestamps timestamps, const std::stop_token& stop);
// Its one index holds the clustering columns.
plan::TableFacts get_table(const Service& service, const plan::Table& table,
                           const std::stop_token& stop);

}  // namespace costfence::engines::bigquery
