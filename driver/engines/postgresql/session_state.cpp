#include "engines/postgresql/session_state.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engines/postgresql/copy.h"
#include "support/text.h"

namespace costfence::engines::postgresql {
namespace {

// In the order in which they are set. Unlike a query, SHOW does not fix a transaction's snapshot.
constexpr std::array mirrored{"session_authorization",
                              "role",
                              "search_path",
                              "DateStyle",
                              "TimeZone",
                              "IntervalStyle",
                              "transform_null_equals",
                              "array_nulls",
                              "row_security",
                              "default_text_search_config"};
constexpr std::size_t strings_at = mirrored.size();
constexpr std::size_t plan_cache_at = strings_at + 1;

// From its sixth run on, a prepared statement could switch to a plan that was never priced. It is
// a query, since psqlODBC with ReadOnly=1 rejects SET.
constexpr std::string_view force_custom_plans =
    "SELECT pg_catalog.set_config('plan_cache_mode', 'force_custom_plan', false)";

std::string show_all() {
  std::string script;
  for (const char* name : mirrored) script += fmt::format("SHOW {}; ", name);
  return script + "SHOW standard_conforming_strings; SHOW plan_cache_mode";
}

const std::string& value_of(const std::vector<target::Result>& results, std::size_t i) {
  return results.at(i).rows.at(0).at(0);
}

}  // namespace

bool is_mirrored(std::string_view setting) {
  return std::ranges::any_of(mirrored,
                             [&](const char* name) { return same_letters(name, setting); });
}

SessionState::SessionState(Caller& caller)
    : caller_(caller), forces_custom_plans_(!caller.observing) {
  const auto shown =
      caller.session.run(fmt::format("{}; SELECT pg_catalog.pg_backend_pid(); {}", show_all(),
                                     forces_custom_plans_ ? force_custom_plans : ""));
  // With autocommit off, the driver has begun a transaction, which holds nothing else.
  if (!caller.autocommit) caller.session.commit();
  read(shown);
  backend_ = value_of(shown, plan_cache_at + 1);
}

void SessionState::refresh() {
  stale_ |= !forces_custom_plans_ && !caller_.observing;  // the policy has begun to enforce
  forces_custom_plans_ = !caller_.observing;
  if (!stale_) return;
  const auto shown = caller_.session.run(show_all());
  read(shown);
  if (forces_custom_plans_ && value_of(shown, plan_cache_at) != "force_custom_plan")
    caller_.session.run(force_custom_plans);
  if (!caller_.autocommit && !caller_.in_transaction) caller_.session.commit();
  stale_ = caller_.in_transaction;  // which may yet be rolled back
}

void SessionState::read(const std::vector<target::Result>& shown) {
  script_ = "SELECT ";
  for (std::size_t i = 0; i < mirrored.size(); ++i) {
    script_ += fmt::format("{}pg_catalog.set_config('{}', {}, false)", i > 0 ? ", " : "",
                           mirrored[i], literal(value_of(shown, i)));
  }
  strings_conform_ = value_of(shown, strings_at) == "on";
}

}  // namespace costfence::engines::postgresql
