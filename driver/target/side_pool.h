// CostFence's own connections, shared by the whole process.
//
// Each has a thread of its own. A caller can therefore stop waiting at any moment, even for a
// login or for a server that ignores a cancel, and an idle connection closes by itself.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>

#include "target/login.h"
#include "target/session.h"

namespace costfence::target {

// How to make one kind of side connection.
struct Recipe {
  std::string key;  // connections made from recipes with one key are interchangeable
  Login login;
  std::size_t max_connections = 8;
  // Makes a fresh connection ready. Throws to reject it.
  std::function<void(Session&, const std::stop_token&)> set_up;
};

// What a job is given.
struct Lease {
  Session& session;
  std::stop_token stop;
  bool reusable = true;  // the job clears this if it may have changed the session's state
};

// A connection could not be opened or set up.
struct Unreachable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Work for a side connection. If it throws, the connection is closed; if that one had been
// idle, and so may have been killed, the work is tried once more on a fresh one. It may outlive
// whoever started it, so it owns all that it uses.
using Work = std::function<void(Lease&)>;

// Starts `work` and does not wait for it.
void start_on_side(std::shared_ptr<const Recipe> recipe, Work work);

// Does `work` and rethrows what it threw. Returns false, at once, when a stop is requested.
bool finish_on_side(std::shared_ptr<const Recipe> recipe, Work work, const std::stop_token& stop);

// The same for work that has a result.
template <class Function, class Value = std::invoke_result_t<Function, Lease&>>
std::optional<Value> ask_side(std::shared_ptr<const Recipe> recipe, Function function,
                              const std::stop_token& stop) {
  const auto answer = std::make_shared<std::optional<Value>>();
  Work work = [answer, function = std::move(function)](Lease& lease) { *answer = function(lease); };
  if (!finish_on_side(std::move(recipe), std::move(work), stop)) return std::nullopt;
  return std::move(*answer);
}

}  // namespace costfence::target
