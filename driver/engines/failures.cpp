#include "engines/failures.h"

#include <fmt/core.h>

#include "sql/diagnostic.h"
#include "support/text.h"
#include "target/side_pool.h"

namespace costfence::engines {
namespace {

std::string quoting(std::string_view cause, std::string_view message) {
  constexpr std::size_t max_quoted_bytes = 200;
  return fmt::format("{} ({})", cause, one_line(trim(without_sources(message)), max_quoted_bytes));
}

}  // namespace

std::string_view without_sources(std::string_view message) {
  while (message.starts_with('[') && message.find(']') != std::string_view::npos) {
    message.remove_prefix(message.find(']') + 1);
  }
  return message;
}

CheckFailed passing_failure(std::string_view cause) {
  return CheckFailed({std::string(cause),
                      "send the same statement again shortly; if this keeps happening, tell the "
                      "operator"});
}

CheckFailed busy_server(const sql::Error& error) {
  return passing_failure(quoting("the server could not plan it just now", error.what()));
}

void fail_check() {
  try {
    throw;
  } catch (const target::Unreachable& error) {
    throw passing_failure(quoting("no second connection could be opened", error.what()));
  } catch (const plan::Unreadable& error) {
    throw passing_failure(quoting("the plan could not be read", error.what()));
  } catch (const sql::Error& error) {
    throw passing_failure(quoting("the server gave no plan", error.what()));
  }
}

}  // namespace costfence::engines
