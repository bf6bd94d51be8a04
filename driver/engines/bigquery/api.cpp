#include "engines/bigquery/api.h"

#include <fmt/core.h>
#include <yaml-cpp/binary.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <nlohmann/json.hpp>
#include <random>
#include <utility>

#include "engines/bigquery/token.h"
#include "engines/failures.h"
#include "net/module.h"
#include "support/text.h"

namespace costfence::engines::bigquery {
namespace {

using Json = nlohmann::json;
using namespace std::chrono_literals;

constexpr std::size_t max_quoted_bytes = 200;
constexpr int max_attempts = 10;

// One connection stays open, and more only while threads price at once.
struct IdleClients {
  std::mutex mutex;
  std::vector<std::unique_ptr<net::Http>> clients;
};

net::HttpReply send(const net::HttpRequest& request, const std::stop_token& stop) {
  constexpr std::size_t max_idle = 4;
  auto& idle = process_wide<IdleClients>();
  std::unique_lock lock(idle.mutex);
  if (idle.clients.empty()) idle.clients.push_back(net::module().open_http());
  auto client = std::move(idle.clients.back());
  idle.clients.pop_back();
  lock.unlock();
  net::HttpReply reply = client->send(request, stop);
  lock.lock();
  if (idle.clients.size() < max_idle) idle.clients.push_back(std::move(client));
  return reply;
}

// Empty where the reply has no such text.
std::string text_at(const Json& json, const char* path) {
  const Json::json_pointer pointer(path);
  return json.contains(pointer) && json.at(pointer).is_string()
             ? json.at(pointer).get<std::string>()
             : "";
}

const Json& list_at(const Json& json, const char* path) {
  static const Json none = Json::array();
  const Json::json_pointer pointer(path);
  return json.contains(pointer) && json.at(pointer).is_array() ? json.at(pointer) : none;
}

sql::Error objection(const std::string& reason, const std::string& message) {
  return sql::Error({reason == "notFound" ? "42S02" : "42000", 0, message});
}

// Returns false if a stop came first.
bool pause(int attempt, Seconds at_least, const std::stop_token& stop) {
  thread_local std::minstd_rand random(std::random_device{}());
  const Seconds backoff = std::min<Seconds>(50ms * (1 << attempt), 2s) *
                          std::uniform_real_distribution(0.75, 1.25)(random);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::clamp<Seconds>(at_least, backoff, 60s),
                                         [] { return false; });
  return !stop.stop_requested();
}

Json call(const Service& service, const std::string& path, std::optional<std::string> body,
          const std::stop_token& stop) {
  net::HttpRequest request{
      fmt::format("{}/bigquery/v2/projects/{}", service.endpoint, path), std::move(body), {}, 60s};
  std::string rejected;
  for (int attempt = 0;; ++attempt) {
    request.token = access_token(service.token_command, rejected, stop);
    net::HttpReply reply;
    try {
      reply = send(request, stop);
    } catch (const std::runtime_error& error) {
      if (attempt == 0 && !stop.stop_requested()) continue;  // an idle connection may have been cut
      throw passing_failure(fmt::format("BigQuery cannot be reached ({})", error.what()));
    }
    Json json = Json::parse(reply.body, nullptr, false);
    if (reply.status == 200 && json.is_object()) return json;
    if (reply.status == 401 && std::exchange(rejected, request.token).empty()) continue;

    const std::string reason = text_at(json, "/error/errors/0/reason");
    const std::string message = text_at(json, "/error/message");
    const bool names_table =
        reason == "notFound" && message.find("Not found: Project") == std::string::npos;
    if (reason == "invalidQuery" || names_table ||
        (reason == "accessDenied" && message.starts_with("Access Denied: Table")))
      throw objection(reason, message);
    const bool may_pass = reply.status >= 500 || reply.status == 429 ||
                          reason == "rateLimitExceeded" || reason == "backendError" ||
                          reason == "internalError";
    if (!may_pass || attempt + 1 == max_attempts || !pause(attempt, reply.retry_after, stop)) {
      throw passing_failure(
          fmt::format("BigQuery answered with HTTP status {} ({})", reply.status,
                      message.empty() ? "no reason given" : one_line(message, max_quoted_bytes)));
    }
  }
}

std::string in_path(std::string_view name) {
  std::string encoded;
  for (const char c : name) {
    const bool plain = is_digit(c) || is_ascii_letter(c) || c == '-' || c == '_' || c == ':' ||
                       (c == '.' && !encoded.empty());
    encoded += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

std::string_view type_name(const sql::Value& value, Timestamps timestamps) {
  using enum sql::Type;
  if (value.type == boolean) return "BOOL";
  if (value.type <= bigint) return "INT64";
  if (value.type <= double_precision) return "FLOAT64";
  if (value.type == decimal)
    return value.scale > 9 || value.size > 29U + static_cast<unsigned>(value.scale) ? "BIGNUMERIC"
                                                                                    : "NUMERIC";
  if (value.type == binary) return "BYTES";
  if (value.type == date) return "DATE";
  if (value.type == time) return "TIME";
  if (value.type == timestamp && timestamps == Timestamps::civil) return "DATETIME";
  return value.type == timestamp || value.type == timestamp_with_offset ? "TIMESTAMP" : "STRING";
}

Json parameter(const sql::Value& value, Timestamps timestamps) {
  const std::string_view type = type_name(value, timestamps);
  std::string text = value.data;
  if (type == "BOOL") text = text == "0" || same_letters(text, "false") ? "false" : "true";
  if (type == "BYTES")
    text = YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(text.data()), text.size());
  if (type == "TIMESTAMP" || type == "DATETIME" || type == "TIME") {
    if (type == "TIMESTAMP") std::ranges::replace(text, 'T', ' ');
    // BigQuery counts in microseconds.
    if (const auto dot = text.find('.');
        dot != std::string::npos && dot + 7 < text.size() && is_digit(text[dot + 7]))
      text.erase(dot + 7, 1);
  }
  return {{"parameterType", {{"type", type}}},
          {"parameterValue",
           {{"value", value.state == sql::Value::State::null ? Json() : Json(text)}}}};
}

}  // namespace

DryRun dry_run(const Service& service, const std::string& sql, std::span<const sql::Value> values,
               Timestamps timestamps, const std::stop_token& stop) {
  // A cached result would be priced at nothing, and may be gone by the time the query runs.
  Json query{{"query", sql}, {"useLegacySql", service.legacy_sql}, {"useQueryCache", false}};
  if (!service.dataset.empty())
    query["defaultDataset"] = {{"projectId", service.dataset_project},
                               {"datasetId", service.dataset}};
  if (!values.empty()) query["parameterMode"] = "POSITIONAL";
  for (const sql::Value& value : values)
    query["queryParameters"].push_back(parameter(value, timestamps));
  Json job{{"jobReference", {{"projectId", service.project}}},
           {"configuration", {{"dryRun", true}, {"query", std::move(query)}}}};
  if (!service.location.empty()) job["jobReference"]["location"] = service.location;

  const Json reply = call(service, in_path(service.project) + "/jobs",
                          job.dump(-1, ' ', false, Json::error_handler_t::replace), stop);
  if (const std::string message = text_at(reply, "/status/errorResult/message"); !message.empty()) {
    const std::string reason = text_at(reply, "/status/errorResult/reason");
    if (reason == "invalidQuery" || reason == "notFound") throw objection(reason, message);
    throw passing_failure(
        fmt::format("the dry run failed ({})", one_line(message, max_quoted_bytes)));
  }
  if (!reply.contains("statistics"))
    throw passing_failure("BigQuery's reply is not that of a dry run");
  DryRun run{parse_number(text_at(reply, "/statistics/query/totalBytesProcessed")),
             text_at(reply, "/statistics/query/totalBytesProcessedAccuracy"),
             text_at(reply, "/statistics/query/statementType")};
  if (run.bytes < 0) run.bytes.reset();
  for (const Json& table : list_at(reply, "/statistics/query/referencedTables")) {
    run.tables.push_back(
        {text_at(table, "/projectId"), text_at(table, "/datasetId"), text_at(table, "/tableId")});
  }
  return run;
}

plan::TableFacts get_table(const Service& service, const plan::Table& table,
                           const std::stop_token& stop) {
  const Json reply = call(service,
                          fmt::format("{}/datasets/{}/tables/{}", in_path(table.database),
                                      in_path(table.schema), in_path(table.name)),
                          std::nullopt, stop);
  plan::TableFacts facts;
  facts.rows = parse_number(text_at(reply, "/numRows"));
  facts.bytes = parse_number(text_at(reply, "/numBytes")).value_or(0);
  facts.external = text_at(reply, "/type") == "EXTERNAL";
  if (reply.contains("timePartitioning")) {
    const std::string field = text_at(reply, "/timePartitioning/field");
    facts.partition_columns.push_back(field.empty() ? "_PARTITIONTIME" : field);
  }
  if (std::string field = text_at(reply, "/rangePartitioning/field"); !field.empty())
    facts.partition_columns.push_back(std::move(field));
  for (const Json& field : list_at(reply, "/clustering/fields")) {
    if (facts.indexes.empty()) facts.indexes.emplace_back();
    facts.indexes.front().keys.push_back(text_at(field, ""));
  }
  return facts;
}

}  // namespace costfence::engines::bigquery
