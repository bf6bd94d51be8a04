#include "engines/engine.h"

#include <fmt/core.h>

#include <algorithm>

#include "engines/bigquery/bigquery.h"
#include "engines/none/none.h"
#include "engines/postgresql/postgresql.h"
#include "engines/sqlserver/sqlserver.h"

namespace costfence::engines {
namespace {

struct Registration {
  policy::Engine name;
  std::string_view dbms;  // as its drivers report it
  std::unique_ptr<Engine> (*make)(Caller&);
};

constexpr Registration engines[] = {
    {policy::Engine::sqlserver, "Microsoft SQL Server", sqlserver::make_engine},
    {policy::Engine::postgresql, "PostgreSQL", postgresql::make_engine},
    {policy::Engine::bigquery, "BigQuery", bigquery::make_engine},
    {policy::Engine::none, "", none::make_engine},
};

}  // namespace

policy::Engine choose_engine(const Caller& caller, policy::Engine wanted) {
  const std::string dbms = caller.session.dbms_name();
  const auto* const reported =
      dbms.empty() ? std::end(engines) : std::ranges::find(engines, dbms, &Registration::dbms);
  if (wanted == policy::Engine::automatic) {
    if (reported != std::end(engines)) return reported->name;
    throw target::SetupError(
        fmt::format("CostFence cannot price statements for '{}'. For its other limits, set engine: "
                    "none in the policy",
                    dbms));
  }
  if (wanted != policy::Engine::none && reported != std::end(engines) && reported->name != wanted) {
    throw target::SetupError(
        fmt::format("The policy's engine does not fit '{}'; remove that key", dbms));
  }
  return wanted;
}

std::unique_ptr<Engine> make_engine(Caller& caller, policy::Engine name) {
  return std::ranges::find(engines, name, &Registration::name)->make(caller);
}

}  // namespace costfence::engines
