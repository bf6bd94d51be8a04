#include "engines/bigquery/bigquery.h"

#include <fmt/core.h>

#include <algorithm>

#include "engines/bigquery/api.h"
#include "engines/bigquery/batch.h"
#include "engines/bigquery/service.h"
#include "engines/catalog.h"
#include "engines/shape.h"
#include "sql/diagnostic.h"

namespace costfence::engines::bigquery {
namespace {

using plan::Advice;

bool is_priced_type(std::string_view type) {
  constexpr std::string_view types[] = {"SELECT",
                                        "INSERT",
                                        "UPDATE",
                                        "DELETE",
                                        "MERGE",
                                        "TRUNCATE_TABLE",
                                        "CREATE_TABLE",
                                        "CREATE_TABLE_AS_SELECT",
                                        "CREATE_VIEW",
                                        "CREATE_SCHEMA",
                                        "CREATE_FUNCTION",
                                        "CREATE_TABLE_FUNCTION",
                                        "CREATE_PROCEDURE",
                                        "ALTER_TABLE",
                                        "ALTER_VIEW",
                                        "EXPORT_DATA"};
  return type.starts_with("DROP_") || std::ranges::find(types, type) != std::end(types);
}

Advice reads_outside_data() {
  return {
      "it reads data outside BigQuery's own storage, for which a dry run gives only a lower bound",
      "query a native table, or ask the operator to load this one"};
}

std::optional<Advice> why_unpriced(const DryRun& run, const Batch& batch) {
  const bool may_be_script = run.statement_type == "SCRIPT" || run.statement_type.empty();
  if (may_be_script && !batch.only_queries) {
    return Advice{"a dry run covers only a part of a script",
                  "send each query by itself, or use a CTE"};
  }
  if (!may_be_script && !is_priced_type(run.statement_type)) {
    constexpr std::size_t max_type_bytes = 40;
    return Advice{fmt::format("a dry run does not show all that {} costs",
                              one_line(run.statement_type, max_type_bytes)),
                  "send the query itself, or leave this to the operator"};
  }
  if (!run.bytes) {
    return Advice{
        "BigQuery does not say how much it would read, as for a table with row-level security",
        "use another table, or ask the operator for unpriced: allow"};
  }
  if (run.accuracy == "LOWER_BOUND") return reads_outside_data();
  if (run.accuracy.empty() || run.accuracy == "PRECISE" || run.accuracy == "UPPER_BOUND")
    return std::nullopt;
  return Advice{"BigQuery cannot say how accurate its estimate is", "query native tables directly"};
}

// SELECT *, with or without EXCEPT or REPLACE.
bool selects_all_columns(const sql::Tokens& tokens) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens.is(i, '*') && tokens.is_any(i + 1, {"EXCEPT", "REPLACE"})) return true;
  }
  return selects_star(tokens);
}

plan::Plan to_plan(const DryRun& run, const Batch& batch) {
  constexpr std::size_t max_filtered_names = 256;
  const sql::Tokens& tokens = batch.lexed;
  plan::Node scan{.kind = plan::Kind::scan, .name = "Scan"};
  scan.under_star = selects_all_columns(tokens);
  bool in_filter = false;
  for (std::size_t i = 0; i < tokens.size() && scan.columns.size() < max_filtered_names; ++i) {
    in_filter = tokens.is(i, "WHERE") ||
                (in_filter && !tokens.is_any(i, {"GROUP", "ORDER", "QUALIFY", "WINDOW", "UNION"}));
    if (in_filter && tokens.is_name(i)) scan.columns.push_back({.name = tokens.name(i)});
  }

  plan::Plan plan{
      .statements = 1, .cost = run.bytes.value_or(0), .unpriced = why_unpriced(run, batch)};
  plan.in_bytes = true;
  for (const plan::Table& table : run.tables) {
    scan.table = table;
    scan.own_cost = scan.subtree_cost = scan.full_cost =
        plan.cost / static_cast<double>(run.tables.size());
    plan.nodes.push_back(scan);
  }
  return plan;
}

class BigQuery final : public Engine {
 public:
  explicit BigQuery(Caller& caller) : caller_(caller) {}

  std::optional<std::string> objection(const policy::Settings& settings) const override {
    const Service service = find_service(settings.bigquery, caller_.login, catalog_);
    if (!policy::is_safe_endpoint(service.endpoint))
      return "PrivateServiceConnectUris is not https, so set bigquery: {endpoint: ...}";
    if (service.project.empty())
      return "the connection has no Catalog, so set bigquery: {project: ...}";
    return std::nullopt;
  }

  void adopt(const policy::Settings& settings) override {
    settings_ = settings.bigquery;
    locate();
  }

  std::shared_ptr<const Reading> read(std::string text,
                                      const policy::Settings& settings) const override {
    return read_batch(std::move(text), settings.allow_procedures);
  }

  std::shared_ptr<const std::string> context(const Reading&) override { return context_; }

  Price price(const Request& request) override {
    const auto& batch = static_cast<const Batch&>(request.reading);
    // A value can decide which partitions are read.
    if (std::ranges::any_of(request.values, [](const sql::Value& value) {
          return value.state == sql::Value::State::unknown;
        })) {
      return {{.unpriced = Advice{"a parameter's value is not known before it runs",
                                  "send a shorter value, or write it as a literal"}}};
    }
    const auto run = try_dry_run(batch, request);
    if (!run)
      return {{.unpriced = Advice{"BigQuery's dry run does not take ODBC escapes such as {fn ...}",
                                  "write it in GoogleSQL"}}};
    plan::Plan plan = to_plan(*run, batch);
    if (!plan.unpriced && plan.cost == 0 && may_read_outside_data(run->tables, request.stop))
      plan.unpriced = reads_outside_data();
    return {std::move(plan)};
  }

  std::shared_ptr<const plan::TableFacts> facts(const plan::Table& table, Seconds patience,
                                                const std::stop_token& stop) override {
    const auto start = [&](Delivery deliver) {
      start_background_thread([service = service_, table, deliver = std::move(deliver)] {
        try {
          deliver(std::make_shared<plan::TableFacts>(get_table(service, table, {})));
        } catch (const CheckFailed&) {
          deliver(nullptr);
        } catch (const sql::Error&) {
          deliver(nullptr);  // a wildcard or a view of the catalog is no table to tables.get
        }
      });
    };
    return look_up(
        fmt::format("{}\n{}\n{}\n{}", *context_, table.database, table.schema, table.name), start,
        patience, stop);
  }

  void attributes_changed() override {
    catalog_ = caller_.session.database();
    locate();
  }

  // A cancelled job may end a session's transaction, and nothing tells.
  bool transaction_survived(const Reading&, const std::stop_token&) override { return false; }

 private:
  void locate() {
    service_ = find_service(settings_, caller_.login, catalog_);
    std::string context =
        fmt::format("bigquery {}\n{}\n{}\n{}\n{}\n{}\n{}", caller_.login.identity(),
                    service_.endpoint, service_.project, service_.location,
                    service_.dataset_project, service_.dataset, service_.legacy_sql);
    for (const std::string& word : service_.token_command) context.append("\n").append(word);
    context_ = std::make_shared<std::string>(std::move(context));
  }

  // None if only the driver can read the text.
  std::optional<DryRun> try_dry_run(const Batch& batch, const Request& request) const {
    try {
      return dry_run(service_, batch.text, request.values, Timestamps::with_zone, request.stop);
    } catch (const sql::Error&) {
      for (std::size_t i = 0; i < batch.lexed.size(); ++i) {
        if (batch.lexed.is(i, '{') &&
            batch.lexed.is_any(i + 1, {"fn", "d", "t", "ts", "oj", "call", "escape"}))
          return std::nullopt;
      }
      if (std::ranges::count(request.values, sql::Type::timestamp, &sql::Value::type) == 0) throw;
    }
    return dry_run(service_, batch.text, request.values, Timestamps::civil, request.stop);
  }

  // An external table can report no bytes at all, as COUNT(*) on a native one truly does.
  bool may_read_outside_data(const std::vector<plan::Table>& tables, const std::stop_token& stop) {
    return std::ranges::any_of(tables, [&](const plan::Table& table) {
      const auto known = facts(table, Seconds{60}, stop);
      if (!known)
        throw CheckFailed(
            {"a dry run of no bytes needs the table's description, which BigQuery did not give",
             "try again; if this goes on, ask the operator to grant bigquery.tables.get"});
      return known->external;
    });
  }

  Caller& caller_;
  policy::BigQuery settings_;
  std::string catalog_;
  Service service_;
  std::shared_ptr<const std::string> context_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(Caller& caller) { return std::make_unique<BigQuery>(caller); }

}  // namespace costfence::engines::bigquery
