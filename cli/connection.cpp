#include "cli/connection.h"

#include "support/text.h"

namespace costfence::cli {

Destination find_destination(const ConnectionOptions& options) {
  target::ConnectionString keys(options.connect);
  if (!options.dsn.empty()) keys.set("DSN", options.dsn);
  if (!options.user.empty()) keys.set("UID", options.user);
  if (const auto password = environment("COSTFENCE_PASSWORD"); password && !keys.get("PWD")) {
    keys.set("PWD", *password);
  }
  odbc::Setup setup = odbc::read_setup(keys, odbc::Unguarded::is_target);
  const target::Library& library = target::load(setup.target);
  return {std::move(setup), {&library, library.widths != target::Widths::ansi, keys.text()}};
}

}  // namespace costfence::cli
