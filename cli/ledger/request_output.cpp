#include "cli/ledger/request_output.h"

#include "cli/json.h"
#include "cli/ledger/utc.h"
#include "gate/units.h"

namespace costfence::cli {
namespace {

// A line break ends a comment, so joining lines would hide SQL from the reader. The bar keeps the
// agent's lines from passing for ours.
void print_lines(std::string_view label, std::string_view text, const Terminal& terminal) {
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    fmt::print("  {:<9}| {}\n", label, terminal.paint(Style::code, printable(text.substr(0, end))));
    text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
    label = {};
  }
}

}  // namespace

Json request_as_json(const ledger::Request& request, const policy::Settings& settings) {
  const auto& top_up = request.top_up;
  Json json{{"id", request.id},
            {"state", name_of(request.state)},
            {"created", utc(request.created)},
            {"expires", utc(request.expires)},
            {"dsn", or_null(request.dsn)},
            {"entry", or_null(request.entry)},
            {"database", or_null(request.database)},
            {"agent", request.agent},
            {"run", or_null(request.run)},
            {"intent", or_null(request.intent)},
            {"why", request.why},
            {"cost", or_null(request.cost)},
            {"sql", request.sql},
            {"values", request.values},
            {"top_up", top_up ? Json{{"measure", policy::measure_names.at(top_up->measure)},
                                     {"amount", top_up->amount}}
                              : Json()},
            {"decided_by", or_null(request.decided_by)},
            {"reason", or_null(request.reason)},
            {"seconds", or_null(request.seconds)}};
  if (const auto dollars = gate::dollars_for(request.cost.value_or(0), settings))
    json["dollars"] = request.cost ? Json(*dollars) : Json();
  return json;
}

void print_request(const ledger::Request& request, const policy::Settings& settings,
                   const Terminal& terminal) {
  fmt::print("{}  {}, until {}\n", terminal.paint(Style::strong, printable(request.id)),
             name_of(request.state), utc(request.expires));
  const auto line = [](std::string_view label, const std::string& text) {
    if (!text.empty()) fmt::print("  {:<9}{}\n", label, printable(text));
  };
  line("agent", request.agent);
  line("dsn", request.dsn);
  line("database", request.database);
  line("run", request.run);
  line("intent", request.intent);
  line("refused", request.why);
  if (request.cost && settings.engine == policy::Engine::bigquery)
    line("scans", gate::describe_cost(*request.cost, settings));
  if (const auto& top_up = request.top_up) {
    line("adds", gate::describe_amount(top_up->measure, top_up->amount, settings) +
                     gate::measure_suffix(top_up->measure));
  }
  line("decided", request.decided_by);
  line("reason", request.reason);
  print_lines("sql", request.sql, terminal);
  for (std::size_t i = 0; i < request.values.size(); ++i)
    print_lines(fmt::format("value {}", i + 1), request.values[i], terminal);
}

}  // namespace costfence::cli
