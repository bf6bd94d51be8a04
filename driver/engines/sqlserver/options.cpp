#include "engines/sqlserver/options.h"

#include <fmt/core.h>

#include <algorithm>

namespace costfence::engines::sqlserver {
namespace {

bool among(std::string_view name, sql::Words names) {
  return std::ranges::find(names, name) != names.end();
}

// Only one plain token, or the words of an isolation level, is ever replayed.
std::optional<std::string> replayable(const sql::Tokens& tokens, sql::Range value) {
  constexpr std::size_t max_value_bytes = 128;
  std::string words;
  for (std::size_t i = value.begin; i < value.end; ++i) {
    if (words.size() + tokens.text(i).size() > max_value_bytes) return std::nullopt;
    if (tokens.is_any(i, {"ON", "OFF", "ISOLATION", "LEVEL", "READ", "COMMITTED", "UNCOMMITTED",
                          "REPEATABLE", "SNAPSHOT", "SERIALIZABLE"})) {
      if (!words.empty()) words += ' ';
      words += upper(tokens.text(i));
    } else if (value.end == value.begin + 1 && tokens.kind(i) != sql::Kind::variable &&
               tokens.kind(i) != sql::Kind::marker) {
      return std::string(tokens.text(i));
    } else {
      return std::nullopt;
    }
  }
  return words;
}

}  // namespace

bool Option::shapes_plans() const {
  return among(name, {"ANSI_DEFAULTS", "ANSI_NULL_DFLT_OFF", "ANSI_NULL_DFLT_ON", "ANSI_NULLS",
                      "ANSI_PADDING", "ANSI_WARNINGS", "ARITHABORT", "CONCAT_NULL_YIELDS_NULL",
                      "DATEFIRST", "DATEFORMAT", "FORCEPLAN", "LANGUAGE", "NUMERIC_ROUNDABORT",
                      "QUOTED_IDENTIFIER", "TRANSACTION"});
}

bool Option::sways_estimates() const { return shapes_plans() && name != "TRANSACTION"; }

bool Option::acts_at_parse_time() const {
  return among(name, {"QUOTED_IDENTIFIER", "ANSI_DEFAULTS", "FIPS_FLAGGER", "OFFSETS"});
}

bool Option::suspends_execution() const {
  return among(name,
               {"SHOWPLAN_ALL", "SHOWPLAN_TEXT", "SHOWPLAN_XML", "NOEXEC", "FMTONLY", "PARSEONLY"});
}

bool Option::disturbs_pricing() const {
  return suspends_execution() || among(name, {"ROWCOUNT", "STATISTICS", "TEXTSIZE"});
}

std::vector<Option> read_set(const sql::Tokens& tokens, sql::Range statement) {
  // SET A, B ON
  std::size_t last = statement.begin + 1;
  while (tokens.is(last + 1, ',') && last + 2 < statement.end) last += 2;
  const auto value = replayable(tokens, {last + 1, statement.end});
  std::vector<Option> options;
  for (std::size_t i = statement.begin + 1; i <= last && i < statement.end; i += 2) {
    const std::string name = upper(tokens.text(i));
    options.push_back({name == "TRAN" ? "TRANSACTION" : name, value});
  }
  return options;
}

void Options::set(Option option) {
  if (!option.shapes_plans() && !option.suspends_execution() && option.name != "XACT_ABORT") return;
  std::erase_if(options_, [&](const Option& old) { return old.name == option.name; });
  options_.push_back(std::move(option));
}

void Options::perhaps_set(Option option) {
  if (std::ranges::find(options_, option) != options_.end()) return;
  if (option.suspends_execution() && option.value == "OFF" && !may_be_on(option.name)) return;
  set({std::move(option.name), std::nullopt});
}

bool Options::may_be_on(std::string_view name) const {
  return std::ranges::any_of(
      options_, [&](const Option& option) { return option.name == name && option.value != "OFF"; });
}

std::optional<std::string> Options::suspension() const {
  for (const Option& option : options_) {
    if (option.suspends_execution() && option.value != "OFF") return option.name;
  }
  return std::nullopt;
}

bool Options::can_be_mirrored() const {
  return std::ranges::all_of(
      options_, [](const Option& option) { return option.value || !option.shapes_plans(); });
}

bool Options::already_has(const Option& option) const {
  const auto current = std::ranges::find(options_, option.name, &Option::name);
  if (current != options_.end()) {
    // SET OFF, a query, SET ON leaves the value unknown, and must still work a second time.
    return current->value ? *current == option : option.name != "FORCEPLAN";
  }
  // What an ODBC connection starts with. ARITHABORT counts as on while ANSI_WARNINGS is.
  const bool starts_off =
      among(option.name, {"ANSI_NULL_DFLT_OFF", "FORCEPLAN", "NUMERIC_ROUNDABORT"});
  return option.value == (starts_off ? "OFF" : "ON");
}

bool Options::covers(const Options& changes) const {
  return std::ranges::all_of(changes.options_, [&](const Option& option) {
    return !option.sways_estimates() || already_has(option);
  });
}

std::string Options::script() const {
  std::string script;
  for (const Option& option : options_) {
    if (option.shapes_plans() && option.value) {
      script += fmt::format(" SET {} {};", option.name, *option.value);
    }
  }
  return script;
}

void Options::reset() {
  std::erase_if(options_, [](const Option& option) { return option.name != "TRANSACTION"; });
}

}  // namespace costfence::engines::sqlserver
