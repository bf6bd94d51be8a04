#include "policy/keys.h"

#include <fmt/format.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/stlemitter.h>

#include <algorithm>
#include <array>

#include "policy/field.h"
#include "support/hash.h"
#include "support/text.h"

namespace costfence::policy {
namespace {

using Shown = std::optional<std::string>;

struct Key {
  std::string_view name;
  void (*read)(const Field&, Settings&);
  Shown (*show)(const Settings&);
};

template <class Value>
Shown as_yaml(const Value& value) {
  if (value.empty()) return std::nullopt;
  YAML::Emitter yaml;
  yaml << YAML::Flow << value;
  return yaml.c_str();
}

template <Seconds Settings::*member, Zero zero>
constexpr Key duration(std::string_view name) {
  return {
      name, [](const Field& field, Settings& settings) { settings.*member = field.seconds(zero); },
      [](const Settings& settings) -> Shown { return fmt::to_string((settings.*member).count()); }};
}

template <double Settings::*member, Zero zero>
constexpr Key number(std::string_view name) {
  return {name,
          [](const Field& field, Settings& settings) { settings.*member = field.number(zero); },
          [](const Settings& settings) -> Shown { return fmt::to_string(settings.*member); }};
}

template <std::uint64_t Settings::*member>
constexpr Key cap(std::string_view name) {
  return {
      name,
      [](const Field& field, Settings& settings) { settings.*member = field.count(Zero::allowed); },
      [](const Settings& settings) {
        return settings.*member > 0 ? Shown(fmt::to_string(settings.*member)) : std::nullopt;
      }};
}

// `names` are in the order of the enumeration.
template <auto member, const auto& names>
constexpr Key choice(std::string_view name) {
  return {name,
          [](const Field& field, Settings& settings) {
            using Choice = std::remove_reference_t<decltype(settings.*member)>;
            settings.*member = static_cast<Choice>(field.value_among(names));
          },
          [](const Settings& settings) -> Shown {
            return std::string(names.at(static_cast<std::size_t>(settings.*member)));
          }};
}

constexpr Key max_cost{"max_cost",
                       [](const Field& field, Settings& settings) {
                         settings.max_cost = field.number(Zero::refused);
                         settings.max_cost_from_defaults = settings.entry.empty();
                       },
                       [](const Settings& settings) {
                         return settings.max_cost ? Shown(fmt::to_string(*settings.max_cost))
                                                  : std::nullopt;
                       }};

constexpr Key max_scan{
    "max_scan",
    [](const Field& field, Settings& settings) { settings.max_scan = read_size(field); },
    [](const Settings& settings) {
      return settings.max_scan ? Shown(show_size(*settings.max_scan)) : std::nullopt;
    }};

constexpr Key max_dollars{
    "max_dollars",
    [](const Field& field, Settings& settings) {
      settings.max_dollars = field.number(Zero::refused);
    },
    [](const Settings& settings) {
      return settings.max_dollars ? Shown(fmt::to_string(*settings.max_dollars)) : std::nullopt;
    }};

constexpr Key bigquery{
    "bigquery",
    [](const Field& field, Settings& settings) { read_bigquery(field, settings.bigquery); },
    [](const Settings& settings) {
      return settings.bigquery != BigQuery{} ? Shown(show(settings.bigquery)) : std::nullopt;
    }};

constexpr Key allow_procedures{
    "allow_procedures",
    [](const Field& field, Settings& settings) {
      settings.allow_procedures.clear();
      for (const Field& item : field.items()) settings.allow_procedures.push_back(item.text());
    },
    [](const Settings& settings) { return as_yaml(settings.allow_procedures); }};

constexpr Key audit{"audit",
                    [](const Field& field, Settings& settings) {
                      const std::string path = field.text();
                      // An entry switches off what the defaults have switched on.
                      settings.audit = same_letters(path, "none")     ? ""
                                       : same_letters(path, "stderr") ? "stderr"
                                                                      : field.path();
                    },
                    [](const Settings& settings) { return as_yaml(settings.audit); }};

constexpr Key budgets{
    "budgets",
    [](const Field& field, Settings& settings) { settings.budgets = read_budgets(field); },
    [](const Settings& settings) {
      return settings.budgets.empty() ? std::nullopt : Shown(show(settings.budgets));
    }};

constexpr Key approvals{
    "approvals",
    [](const Field& field, Settings& settings) { settings.approvals = read_approvals(field); },
    [](const Settings& settings) {
      return settings.approvals ? Shown(show(*settings.approvals)) : std::nullopt;
    }};

constexpr Key ledger{"ledger",
                     [](const Field& field, Settings& settings) {
                       const std::string text = field.text();
                       if (!is_redis_url(text) && text.find("://") != std::string::npos)
                         field.fail("'ledger' must be a file, or start with redis:// or rediss://");
                       settings.ledger = is_redis_url(text) ? text : field.path();
                     },
                     [](const Settings& settings) {
                       std::string shown = settings.ledger;
                       if (const auto at = shown.rfind('@');
                           is_redis_url(shown) && at != std::string::npos) {
                         const auto login = shown.find("//") + 2;
                         shown.replace(login, at - login, "(hidden)");
                       }
                       return as_yaml(shown);
                     }};

constexpr std::array<std::string_view, 2> mode_names = {"enforce", "observe"};
constexpr std::array<std::string_view, 5> engine_names = {"auto", "sqlserver", "postgresql",
                                                          "bigquery", "none"};
constexpr std::array<std::string_view, 2> unpriced_names = {"refuse", "allow"};
constexpr std::array<std::string_view, 2> audit_sql_names = {"masked", "full"};

constexpr Key keys[] = {
    max_cost,
    choice<&Settings::mode, mode_names>("mode"),
    choice<&Settings::engine, engine_names>("engine"),
    choice<&Settings::unpriced, unpriced_names>("unpriced"),
    allow_procedures,
    duration<&Settings::max_seconds, Zero::allowed>("max_seconds"),
    duration<&Settings::leash_seconds, Zero::allowed>("leash_seconds"),
    duration<&Settings::pricing_seconds, Zero::refused>("pricing_seconds"),
    duration<&Settings::cache_seconds, Zero::allowed>("cache_seconds"),
    audit,
    choice<&Settings::audit_sql, audit_sql_names>("audit_sql"),
    number<&Settings::audit_max_mb, Zero::allowed>("audit_max_mb"),
    cap<&Settings::max_rows>("max_rows"),
    cap<&Settings::max_result_tokens>("max_result_tokens"),
    budgets,
    approvals,
    ledger,
    max_scan,
    max_dollars,
    bigquery,
};

constexpr auto key_names = [] {
  std::array<std::string_view, std::size(keys)> names;
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = keys[i].name;
  return names;
}();

}  // namespace

bool is_key(std::string_view name) { return std::ranges::count(key_names, lower(name)) > 0; }

void read_settings(const Field& block, Settings& settings) {
  for (const Field& field : block.fields()) keys[field.key_among(key_names)].read(field, settings);
}

std::vector<ShownKey> show(const Settings& settings) {
  std::vector<ShownKey> shown;
  for (const Key& key : keys) shown.push_back({key.name, key.show(settings)});
  return shown;
}

std::string hash_of(const Settings& settings) {
  std::string text;
  for (const auto& [name, value] : show(settings)) {
    if (value) text += fmt::format("{}: {}\n", name, *value);
  }
  return short_hash(text);
}

std::string_view name_of(Engine engine) {
  return engine_names.at(static_cast<std::size_t>(engine));
}

}  // namespace costfence::policy
