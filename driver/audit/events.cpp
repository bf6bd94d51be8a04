#include "audit/events.h"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>
#include <utility>

namespace costfence::audit {
namespace {

using Json = nlohmann::ordered_json;

std::string encode(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json table_name(const plan::Table& table) {
  return text_or_null(table.schema.empty() ? table.name
                                           : fmt::format("{}.{}", table.schema, table.name));
}

double rounded(double share) { return std::round(share * 1000) / 1000; }

// 2027-01-02T17:30:00.123Z. Many events fall into one millisecond, and share its text.
void append_present_time(std::string& line) {
  namespace chrono = std::chrono;
  thread_local chrono::sys_time<chrono::milliseconds> formatted;
  thread_local std::array<char, 24> text;
  const auto now = chrono::floor<chrono::milliseconds>(chrono::system_clock::now());
  if (std::exchange(formatted, now) != now) {
    const auto midnight = chrono::floor<chrono::days>(now);
    const chrono::year_month_day day(midnight);
    const chrono::hh_mm_ss time(now - midnight);
    fmt::format_to_n(text.data(), text.size(), "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z",
                     static_cast<int>(day.year()), static_cast<unsigned>(day.month()),
                     static_cast<unsigned>(day.day()), time.hours().count(), time.minutes().count(),
                     time.seconds().count(), time.subseconds().count());
  }
  line.append(text.data(), text.size());
}

struct Ids {
  std::string process =
      fmt::format("{:08x}{:08x}-", std::random_device()(), std::random_device()());
  std::atomic<std::uint64_t> count = 0;
};

}  // namespace

Fields& Fields::add(std::string_view name, std::string_view text) {
  return add_encoded(name, encode(text_or_null(text)));
}

Fields& Fields::add_word(std::string_view name, std::string_view word) {
  add_encoded(name, "\"").json_.append(word).append(1, '"');
  return *this;
}

Fields& Fields::add(std::string_view name, std::optional<double> number) {
  if (!number || !std::isfinite(*number)) return add_encoded(name, "null");
  std::array<char, 32> digits;
  return add_encoded(name,
                     {digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), *number)});
}

Fields& Fields::add_encoded(std::string_view name, std::string_view value) {
  json_.append(",\"").append(name).append("\":").append(value);
  return *this;
}

Fields& Fields::add(const Fields& more) {
  json_ += more.json_;
  return *this;
}

Fields describe_findings(std::span<const plan::Finding> findings,
                         std::span<const plan::MissingIndex> missing_indexes) {
  constexpr std::size_t most = 3;
  Json found = Json::array();
  for (const plan::Finding& finding : findings.first(std::min(most, findings.size()))) {
    found.push_back({{"kind", name_of(finding.kind)},
                     {"table", table_name(finding.table)},
                     {"column", text_or_null(finding.column)},
                     {"share", rounded(finding.share)}});
  }
  Json missing = Json::array();
  for (const plan::MissingIndex& index :
       missing_indexes.first(std::min(most, missing_indexes.size()))) {
    missing.push_back({{"table", table_name(index.table)},
                       {"keys", index.keys},
                       {"include", index.included},
                       {"saving", rounded(index.saving)}});
  }
  Fields fields;
  fields.add_encoded("findings", encode(found));
  if (!missing.empty()) fields.add_encoded("missing_indexes", encode(missing));
  return fields;
}

std::string new_id() {
  auto& ids = process_wide<Ids>();
  return ids.process + std::to_string(++ids.count);
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string event_line(std::string_view event, std::string_view id, const Fields& fields) {
  constexpr std::size_t usual_head_bytes = 100;
  std::string line;
  line.reserve(usual_head_bytes + fields.json().size());
  line.append(R"({"v":)").append(std::to_string(format_version));
  line.append(R"(,"event":")").append(event).append(R"(","id":")").append(id);
  append_present_time(line.append(R"(","time":")"));
  line.append(1, '"').append(fields.json()).append("}\n");
  return line;
}

}  // namespace costfence::audit
