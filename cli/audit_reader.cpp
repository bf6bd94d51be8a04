#include "cli/audit_reader.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "audit/events.h"
#include "cli/line_reader.h"
#include "cli/terminal.h"
#include "support/text.h"

namespace costfence::cli {
namespace {

namespace dom = simdjson::dom;
using Value = simdjson::simdjson_result<dom::element>;

static_assert(line_padding >= simdjson::SIMDJSON_PADDING);

std::string_view text_of(const Value& value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

// No figure in the format is negative.
std::optional<double> number_of(const Value& value) {
  double number = 0;
  if (value.get(number) != simdjson::SUCCESS || number < 0) return std::nullopt;
  return number;
}

template <class Read>
auto list_of(const Value& value, Read read) {
  std::vector<std::invoke_result_t<Read, Value>> list;
  dom::array items;
  if (value.get(items) != simdjson::SUCCESS) return list;
  for (const dom::element item : items) list.push_back(read(Value(dom::element(item))));
  return list;
}

// Reads 2027-01-02T17:30:00.123Z, with or without the fraction.
std::optional<double> time_of(std::string_view text) {
  namespace chrono = std::chrono;
  constexpr std::string_view pattern = "0000-00-00T00:00:00";
  const auto fits = [](char wanted, char c) { return wanted == '0' ? is_digit(c) : wanted == c; };
  if (!std::ranges::equal(pattern, text.substr(0, pattern.size()), fits)) return std::nullopt;
  const auto pair = [text](std::size_t at) { return (text[at] - '0') * 10 + text[at + 1] - '0'; };
  const auto day = chrono::year(pair(0) * 100 + pair(2)) / pair(5) / pair(8);
  const auto seconds = parse_number(text.substr(17, text.find_first_of("Z+-", 17) - 17));
  if (!day.ok() || !seconds || *seconds >= 61) return std::nullopt;
  const chrono::sys_seconds minute =
      chrono::sys_days(day) + chrono::hours(pair(11)) + chrono::minutes(pair(14));
  return static_cast<double>(minute.time_since_epoch().count()) + *seconds;
}

// In one pass over the fields: looking each up by name would take many.
CheckEvent read_check(const dom::object& object) {
  using Text = std::pair<std::string_view, std::string_view CheckEvent::*>;
  static constexpr std::array texts{
      Text{"id", &CheckEvent::id},         Text{"host", &CheckEvent::host},
      Text{"policy", &CheckEvent::policy}, Text{"mode", &CheckEvent::mode},
      Text{"engine", &CheckEvent::engine}, Text{"dsn", &CheckEvent::dsn},
      Text{"entry", &CheckEvent::entry},   Text{"agent", &CheckEvent::agent},
      Text{"run", &CheckEvent::run},       Text{"intent", &CheckEvent::intent},
      Text{"sql", &CheckEvent::sql},       Text{"fingerprint", &CheckEvent::fingerprint},
      Text{"kind", &CheckEvent::kind},     Text{"verdict", &CheckEvent::verdict}};
  CheckEvent check{.source = &object};
  for (auto [key, element] : object) {
    const Value value{dom::element(element)};
    if (const auto* text = std::ranges::find(texts, key, &Text::first); text != texts.end()) {
      check.*text->second = text_of(value);
    } else if (key == "time") {
      check.time = time_of(text_of(value));
    } else if (key == "cost") {
      check.cost = number_of(value);
    } else if (key == "limit") {
      check.limit = number_of(value);
    } else if (key == "dollars") {
      check.dollars = number_of(value);
    } else if (key == "check_ms") {
      check.check_ms = number_of(value);
    } else if (key == "code") {
      check.code = gate::Code{static_cast<int>(std::min(number_of(value).value_or(0), 1e9))};
    }
  }
  return check;
}

std::optional<DoneEvent> read_done(const dom::object& object) {
  constexpr std::array<std::string_view, 4> outcomes{"ok", "error", "cancelled", "stopped"};
  const auto elapsed_ms = number_of(object["elapsed_ms"]);
  if (!elapsed_ms) return std::nullopt;
  const auto* const outcome = std::ranges::find(outcomes, text_of(object["outcome"]));
  return DoneEvent{.time = time_of(text_of(object["time"])),
                   .seconds = *elapsed_ms / 1000,
                   .rows = number_of(object["rows"]),
                   .outcome = static_cast<Outcome>(outcome - outcomes.begin())};
}

}  // namespace

std::vector<LoggedFinding> CheckEvent::findings() const {
  return list_of((*source)["findings"], [](const Value& item) {
    return LoggedFinding{text_of(item["kind"]), text_of(item["table"]), text_of(item["column"]),
                         number_of(item["share"]).value_or(0)};
  });
}

std::vector<LoggedIndex> CheckEvent::missing_indexes() const {
  return list_of((*source)["missing_indexes"], [](const Value& item) {
    return LoggedIndex{text_of(item["table"]), list_of(item["keys"], text_of),
                       list_of(item["include"], text_of), number_of(item["saving"]).value_or(0)};
  });
}

ReadTotals read_events(std::span<const std::string> files,
                       const std::function<void(const CheckEvent&)>& on_check,
                       const std::function<void(std::string_view, const DoneEvent&)>& on_done) {
  ReadTotals totals;
  std::uint64_t newer = 0;
  dom::parser parser;
  const auto understand = [&](std::string_view text) {
    dom::object object;
    if (parser.parse(text.data(), text.size(), false).get(object) != simdjson::SUCCESS)
      return false;
    const double version = number_of(object["v"]).value_or(0);
    const std::string_view event = text_of(object["event"]);
    if (event.empty()) return false;
    if (version > audit::format_version) ++newer;
    if (version != audit::format_version) return false;
    if (event != "check" && event != "done") return true;  // the format allows for other events
    const std::string_view id = text_of(object["id"]);
    if (id.empty()) return false;
    if (event == "check") {
      ++totals.checks;
      on_check(read_check(object));
      return true;
    }
    const auto done = read_done(object);
    if (!done) return false;
    ++totals.dones;
    on_done(id, *done);
    return true;
  };

  std::string first_skipped;
  read_lines(files, [&](const Line& line) {
    if (trim(line.text).empty() || understand(line.text) || ++totals.skipped > 1) return;
    first_skipped = fmt::format("{}:{}", line.file, line.number);
    if (line.text.starts_with("\x1f\x8b")) first_skipped += ", which is compressed: use zcat";
    if (line.text.starts_with("\xff\xfe")) first_skipped += ", which is UTF-16: save it as UTF-8";
  });
  if (totals.skipped > 0) {
    print_error(fmt::format("skipped {} torn or foreign line{}{}, first at {}", totals.skipped,
                            totals.skipped == 1 ? "" : "s",
                            newer > 0 ? fmt::format(" ({} in a newer format)", newer) : "",
                            first_skipped));
  }
  return totals;
}

void note_forgotten(std::uint64_t events) {
  if (events == 0) return;
  print_error(fmt::format("gave up pairing {} events whose other half was too far away", events));
}

}  // namespace costfence::cli
