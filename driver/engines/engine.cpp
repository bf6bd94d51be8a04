#include "engines/engine.h"

#include <fmt/core.h>

#include "engines/sqlserver/sqlserver.h"

namespace costfence::engines {

std::unique_ptr<Engine> make_engine(Caller& caller) {
  const std::string dbms = caller.session.dbms_name();
  if (dbms == "Microsoft SQL Server") return sqlserver::make_engine(caller);
  throw target::SetupError(fmt::format("CostFence cannot price statements for '{}'", dbms));
}

}  // namespace costfence::engines
