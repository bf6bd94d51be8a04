// Obtains plans from a connection without running anything on it.
#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <variant>

#include "plan/plan.h"
#include "sql/diagnostic.h"
#include "target/side_pool.h"

namespace costfence::engines::sqlserver {

// A plan, or the error that the server raised while compiling.
using Compiled = std::variant<plan::Plan, sql::Error>;

// The caller's login, changed so that the driver never reconnects or retries by itself: a
// restored connection might have left showplan mode.
target::Login side_login(const target::Session& caller, const target::Login& login);

// Side connections in this database with these SET statements, which stay in showplan mode.
std::shared_ptr<const target::Recipe> showplan_recipe(const target::Login& login,
                                                      const std::string& database,
                                                      const std::string& options);

// Both throw CheckFailed. With `discard`, the side connection is not used again.
Compiled compile_on_side(std::shared_ptr<const target::Recipe> recipe, std::string text,
                         bool discard, const std::stop_token& stop);
// Switches the mode on and off again. If it cannot be switched off, marks the session as broken.
Compiled compile_on_caller(target::Session& session, const std::string& text,
                           const std::stop_token& stop);

}  // namespace costfence::engines::sqlserver
