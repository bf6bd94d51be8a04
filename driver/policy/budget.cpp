#include "policy/budget.h"

#include <fmt/format.h>

#include <algorithm>

#include "policy/bigquery.h"
#include "policy/field.h"
#include "support/text.h"

namespace costfence::policy {
namespace {

using namespace std::chrono_literals;

constexpr std::pair<char, std::chrono::seconds> units[] = {
    {'d', 24h}, {'h', 1h}, {'m', 1min}, {'s', 1s}};

std::chrono::seconds read_period(const Field& field, std::string_view choices) {
  constexpr auto longest = 366 * 24h;
  const std::string text = field.text();
  for (const auto& [letter, unit] : units) {
    if (to_lower(text.back()) != letter) continue;
    const auto period =
        parse_number(trim(std::string_view(text).substr(0, text.size() - 1))).value_or(0) * unit;
    if (period >= 1s && period <= longest) return std::chrono::round<std::chrono::seconds>(period);
  }
  field.fail_expecting(choices);
}

// No number ends in a letter.
bool has_unit(const Field& field) {
  const char last = field.text().back();
  return to_lower(last) != to_upper(last);
}

Budget read_budget(const Field& block) {
  enum Key { per = measure_names.size(), scope, wrap_up };
  constexpr auto keys = [] {
    std::array<std::string_view, wrap_up + 1> names;
    std::ranges::copy(measure_names, names.begin());
    names[per] = "per";
    names[scope] = "scope";
    names[wrap_up] = "wrap_up";
    return names;
  }();
  constexpr std::array<std::string_view, 2> scopes = {"agent", "dsn"};

  Budget budget;
  bool has_per = false;
  for (const Field& field : block.fields()) {
    const std::size_t key = field.key_among(keys);
    if (key == per) {
      has_per = true;
      if (!same_letters(field.text(), "run"))
        budget.period = read_period(field, "'run' or a period such as 15m, 1h or 1d");
    } else if (key == scope) {
      budget.shared = field.value_among(scopes) == 1;
    } else if (key == wrap_up) {
      budget.wrap_up = static_cast<double>(field.count(Zero::allowed));
    } else if (key == cost && has_unit(field)) {
      budget.limits[cost] = read_size(field);
      budget.cost_is_size = true;
    } else {
      budget.limits.at(key) = key == cost || key == seconds || key == dollars
                                  ? field.number(Zero::refused)
                                  : static_cast<double>(field.count(Zero::refused));
    }
  }
  if (!has_per) block.fail("a budget needs 'per': 'run' or a period such as 1h");
  if (budget.limits == no_limits)
    block.fail(fmt::format("a budget needs a limit on one of {}", fmt::join(measure_names, ", ")));
  if (budget.wrap_up > 0 &&
      (budget.limits[statements] == unlimited || budget.wrap_up >= budget.limits[statements])) {
    block.fail("'wrap_up' needs a larger limit on 'statements' in the same budget");
  }
  return budget;
}

}  // namespace

std::vector<Budget> read_budgets(const Field& list) {
  constexpr std::size_t most = 32;
  const auto items = list.items();
  if (items.size() > most) list.fail(fmt::format("there may be {} budgets at the most", most));
  std::vector<Budget> budgets(items.size());
  std::ranges::transform(items, budgets.begin(), read_budget);
  return budgets;
}

Approvals read_approvals(const Field& block) {
  constexpr std::array<std::string_view, 2> keys = {"webhook", "expires"};
  Approvals approvals;
  for (const Field& field : block.fields()) {
    if (field.key_among(keys) == 1) {
      approvals.expires = read_period(field, "a period such as 15m, 1h or 1d");
      continue;
    }
    approvals.webhook = field.text();
    if (!approvals.webhook.starts_with("https://") && !approvals.webhook.starts_with("http://")) {
      field.fail("'webhook' must start with https:// or http://");
    }
  }
  return approvals;
}

std::string show_period(std::optional<std::chrono::seconds> period) {
  if (!period) return "run";
  const auto* const unit =
      std::ranges::find_if(units, [&](const auto& each) { return *period % each.second == 0s; });
  return fmt::format("{}{}", *period / unit->second, unit->first);
}

std::string show(const std::vector<Budget>& budgets) {
  std::vector<std::string> shown;
  for (const Budget& budget : budgets) {
    std::string keys =
        fmt::format("per: {}{}", show_period(budget.period), budget.shared ? ", scope: dsn" : "");
    for (std::size_t i = 0; i < measure_names.size(); ++i) {
      const double limit = budget.limits[i];
      if (limit == unlimited) continue;
      keys +=
          fmt::format(", {}: {}", measure_names[i],
                      i == cost && budget.cost_is_size ? show_size(limit) : fmt::to_string(limit));
    }
    if (budget.wrap_up > 0) keys += fmt::format(", wrap_up: {}", budget.wrap_up);
    shown.push_back(fmt::format("{{{}}}", keys));
  }
  return fmt::format("[{}]", fmt::join(shown, ", "));
}

std::string show(const Approvals& approvals) {
  return fmt::format("{{{}expires: {}}}", approvals.webhook.empty() ? "" : "webhook: (hidden), ",
                     show_period(approvals.expires));
}

}  // namespace costfence::policy
