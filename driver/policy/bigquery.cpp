#include "policy/bigquery.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "policy/field.h"
#include "support/text.h"

namespace costfence::policy {

void read_bigquery(const Field& block, BigQuery& settings) {
  enum Key { price, project, location, endpoint, token_command };
  constexpr std::array<std::string_view, 5> keys = {"price_per_tib", "project", "location",
                                                    "endpoint", "token_command"};
  for (const Field& field : block.fields()) {
    const std::size_t key = field.key_among(keys);
    if (key == price) settings.price_per_tib = field.number(Zero::refused);
    if (key == project) settings.project = field.text();
    if (key == location) settings.location = field.text();
    if (key == endpoint && !is_safe_endpoint(settings.endpoint = field.text())) {
      field.fail(
          "'endpoint' must start with https://; http:// is for 127.0.0.1, [::1] and localhost "
          "only");
    }
    if (key != token_command) continue;
    settings.token_command.clear();
    for (const Field& word : field.items()) settings.token_command.push_back(word.text());
    if (settings.token_command.empty())
      field.fail_expecting("a list such as [gcloud, auth, print-access-token]");
  }
}

double read_size(const Field& field) {
  const std::string text = lower(field.text());
  const std::size_t unit_at = std::min(text.find_first_of("bkmgtp"), text.size());
  const std::string_view unit = trim(std::string_view(text).substr(unit_at));
  const double number = parse_number(trim(std::string_view(text).substr(0, unit_at))).value_or(0);
  const std::size_t power = unit.empty() ? 0 : std::string_view("bkmgtp").find(unit.front());
  const std::string_view rest = unit.substr(power > 0 ? 1 : 0);
  // A bare number is refused: ten bytes and ten gigabytes are too easily confused.
  if (number <= 0 || (rest != "b" && (rest != "ib" || power == 0)))
    field.fail_expecting("a size such as 500 MB or 10 GiB");
  return number * std::pow(rest == "ib" ? 1024 : 1000, power);
}

std::string show_size(double bytes) {
  std::string number = fmt::to_string(bytes);
  std::string unit = "B";
  for (int power = 1; const char prefix : std::string_view("KMGTP")) {
    for (const int base : {1000, 1024}) {
      std::string scaled = fmt::to_string(bytes / std::pow(base, power));
      if (scaled.size() >= number.size()) continue;
      number = std::move(scaled);
      unit = fmt::format("{}{}", prefix, base == 1000 ? "B" : "iB");
    }
    ++power;
  }
  return fmt::format("{} {}", number, unit);
}

std::string show(const BigQuery& settings) {
  std::string keys = fmt::format("price_per_tib: {}", settings.price_per_tib);
  for (const auto& [name, value] : {std::pair("project", settings.project),
                                    {"location", settings.location},
                                    {"endpoint", settings.endpoint}}) {
    if (!value.empty()) keys += fmt::format(", {}: {}", name, enclose(value, '\'', '\''));
  }
  return fmt::format("{{{}, token_command: [{}{}]}}", keys,
                     enclose(settings.token_command.front(), '\'', '\''),
                     settings.token_command.size() > 1 ? ", ..." : "");
}

bool is_safe_endpoint(std::string_view url) {
  if (url.starts_with("https://")) return true;
  const std::array<std::string_view, 3> loopback = {"http://127.0.0.1", "http://[::1]",
                                                    "http://localhost"};
  return std::ranges::any_of(loopback, [&](std::string_view start) {
    if (!url.starts_with(start)) return false;
    const std::string_view port =
        url.substr(start.size(), url.find('/', start.size()) - start.size());
    return port.empty() || (port.front() == ':' && std::ranges::all_of(port.substr(1), is_digit));
  });
}

}  // namespace costfence::policy
