#include "gate/webhook.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "gate/units.h"
#include "support/text.h"

namespace costfence::gate {
namespace {

using Json = nlohmann::ordered_json;

// Slack takes 3,000 characters in a section, and escaping can make five of one.
constexpr std::size_t max_section_bytes = 2800;

// Beyond Slack's own escapes, look-alikes replace what other receivers would make a link or a
// mention of.
std::string defused(std::string_view text) {
  const std::string line = one_line(text, max_section_bytes);
  std::string safe;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const std::string_view rest = std::string_view(line).substr(i);
    safe += rest[0] == '&'            ? "&amp;"
            : rest[0] == '<'          ? "&lt;"
            : rest[0] == '>'          ? "&gt;"
            : rest[0] == '@'          ? "\uFF20"
            : rest.starts_with("://") ? "\uFF1A"
                                      : rest.substr(0, 1);
  }
  return one_line(safe, max_section_bytes);
}

Json section(std::string_view type, const std::string& text) {
  Json content{{"type", type}, {"text", text}};
  if (type == "plain_text") content["emoji"] = false;
  return {{"type", "section"}, {"text", std::move(content)}};
}

}  // namespace

std::string webhook_message(const ledger::Request& request, const std::string& masked_sql,
                            const policy::Settings& settings) {
  const std::string title = fmt::format("CostFence request {}", request.id);
  const std::string commands =
      fmt::format("`costfence approve {0}` or `costfence deny {0} --reason ...`", request.id);
  Json blocks{section("mrkdwn", fmt::format("*{}*", title))};
  const auto add = [&](std::string_view label, const std::string& text) {
    if (!text.empty())
      blocks.push_back(section("plain_text", fmt::format("{}: {}", label, defused(text))));
  };
  add("Agent", request.agent);
  add("DSN", request.dsn);
  add("Database", request.database);
  add("Run", request.run);
  add("Intent", request.intent);
  add("Refused", request.why);
  add("Cost", request.cost ? describe_cost(*request.cost, settings) : "");
  if (const auto& top_up = request.top_up) {
    add("Approving adds", describe_amount(top_up->measure, top_up->amount, settings) +
                              measure_suffix(top_up->measure));
  }
  add("SQL", masked_sql);
  blocks.push_back(section("mrkdwn", commands));
  // `text` is what a notification shows. Slack reads it as mark-up, so it holds nothing of the
  // agent's.
  const Json message{{"text", fmt::format("{}: {}", title, commands)},
                     {"blocks", std::move(blocks)},
                     {"unfurl_links", false},
                     {"unfurl_media", false}};
  return message.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace costfence::gate
