#include "engines/sqlserver/compile_errors.h"

#include <fmt/core.h>

#include <algorithm>

#include "engines/failures.h"

namespace costfence::engines::sqlserver {
namespace {

// Errors are known by number, since their text follows the login's language.
constexpr int invalid_object = 208;
constexpr int permission_denied_in_database = 262;
constexpr int lock_timeout = 1222;

bool is_among(const sql::Error& error, std::initializer_list<int> numbers) {
  return std::ranges::find(numbers, error.first().native) != numbers.end();
}

// The last part of each name that a message quotes, in capitals.
std::vector<std::string> quoted_names(std::string_view message) {
  std::vector<std::string> names;
  while (true) {
    const std::size_t open = message.find_first_of("'\"");
    if (open == std::string_view::npos) return names;
    const std::size_t close = message.find(message[open], open + 1);
    const std::string_view name = message.substr(open + 1, close - open - 1);
    names.push_back(upper(name.substr(name.rfind('.') + 1)));
    message.remove_prefix(close == std::string_view::npos ? message.size() : close + 1);
  }
}

}  // namespace

bool is_lock_timeout(const sql::Error& error) { return is_among(error, {lock_timeout}); }

bool misses_temp_table(const sql::Error& error) {
  return is_among(error, {invalid_object}) && error.first().message.find('#') != std::string::npos;
}

bool wants_identity_insert(const sql::Error& error) { return is_among(error, {544, 8101}); }

bool awaits_earlier_statement(const sql::Error& error, const Batch& batch) {
  // A missing column, object, procedure or function, or an object that is still there.
  if (!is_among(error, {207, invalid_object, 1088, 2714, 2812, 3701, 4121, 4701, 4902}) &&
      !wants_identity_insert(error)) {
    return false;
  }
  return std::ranges::any_of(quoted_names(error.first().message), [&](const std::string& name) {
    return std::ranges::find(batch.defined_names, name) != batch.defined_names.end();
  });
}

void fail_unless_statements_fault(const sql::Error& error,
                                  const std::function<std::string()>& user) {
  constexpr std::size_t max_quoted_bytes = 200;
  const std::string message = one_line(without_sources(error.what()), max_quoted_bytes);
  if (is_among(error, {permission_denied_in_database}) &&
      message.find("SHOWPLAN") != std::string::npos) {
    const std::size_t open = message.find('\'');
    const std::size_t close = message.rfind('\'');
    const std::string use =
        open < close
            ? fmt::format("USE {}; ", enclose(message.substr(open + 1, close - open - 1), '[', ']'))
            : "";
    throw CheckFailed({"this login lacks the SHOWPLAN permission, which pricing needs",
                       fmt::format("ask the operator to run: {}GRANT SHOWPLAN TO {}", use,
                                   enclose(one_line(user(), max_quoted_bytes), '[', ']'))});
  }
  // Out of memory, a deadlock, a lock or memory time-out, and Azure's throttling and failovers.
  if (is_among(error, {701, 802, 1204, 1205, lock_timeout, 8628, 8645, 8651, 10928, 10929, 40197,
                       40501, 40613, 49918})) {
    throw busy_server(error);
  }
}

}  // namespace costfence::engines::sqlserver
