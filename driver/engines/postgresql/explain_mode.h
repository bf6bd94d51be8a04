// Obtains plans. Planning may call immutable and stable functions, so it always happens read-only
// and is always rolled back.
#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "engines/engine.h"
#include "engines/postgresql/copy.h"
#include "sql/diagnostic.h"
#include "target/side_pool.h"

namespace costfence::engines::postgresql {

struct Subject {
  std::string settings;  // SET LOCAL statements
  Copy query;
};

// The plans of all subjects as one, or the first error that the server raised.
using Explained = std::variant<plan::Plan, sql::Error>;

// The caller's login, without the options that would get in the way of EXPLAIN.
target::Login side_login(const target::Login& login);

// `mirror` is the script of the caller's SessionState.
std::shared_ptr<const target::Recipe> explain_recipe(const target::Login& login,
                                                     const std::string& mirror);

// Both throw CheckFailed. On the caller's connection, its transaction is left as it was.
Explained explain_on_side(std::shared_ptr<const target::Recipe> recipe,
                          std::vector<Subject> subjects, const std::stop_token& stop);
Explained explain_on_caller(Caller& caller, const std::vector<Subject>& subjects,
                            const std::stop_token& stop);

}  // namespace costfence::engines::postgresql
