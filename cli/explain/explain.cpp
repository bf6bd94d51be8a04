#include "cli/explain/explain.h"

#include <fmt/core.h>

#include <cstring>
#include <filesystem>
#include <iostream>
#include <iterator>
#include <stdexcept>

#include "cli/explain/output.h"
#include "engines/sqlserver/showplan.h"
#include "gate/refusal.h"
#include "gate/units.h"
#include "support/text.h"

namespace costfence::cli {
namespace {

constexpr Seconds login_patience{15};
constexpr Seconds catalog_patience{5};  // a person will wait longer than an agent's statement may
constexpr std::size_t max_sql_bytes = std::size_t{64} << 20;

// Not through /dev/stdin, which cannot be opened where it is a socket, as under Node.js.
std::string read_standard_input() {
  std::string bytes;
  for (std::istreambuf_iterator<char> next(std::cin), end; next != end; ++next) {
    if (bytes.size() == max_sql_bytes) {
      throw std::runtime_error(fmt::format("the SQL is over {} MB", max_sql_bytes >> 20));
    }
    bytes += *next;
  }
  return bytes;
}

// Without its byte order mark. Windows tools also save scripts as UTF-16.
std::string decode_script(const std::string& bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return bytes.substr(3);
  if (!bytes.starts_with("\xFF\xFE")) return bytes;
  std::u16string units(bytes.size() / 2 - 1, u'\0');
  std::memcpy(units.data(), bytes.data() + 2, units.size() * 2);
  return to_utf8(units);
}

std::string read_sql(const ExplainOptions& options) {
  std::string sql =
      decode_script(options.sql && options.sql != "-" ? *options.sql : read_standard_input());
  if (trim(sql).empty()) {
    throw std::runtime_error("no SQL: give it as an argument or on standard input");
  }
  if (!is_utf8(sql) || sql.find('\0') != std::string::npos) {
    throw std::runtime_error("the SQL is not UTF-8 text: save it as UTF-8");
  }
  return sql;
}

void require_limit(const std::string& file, const policy::Settings& settings) {
  if (settings.max_cost) return;
  throw policy::Error(fmt::format("{}: {}", file,
                                  settings.engine == policy::Engine::bigquery
                                      ? "no max_scan or max_dollars applies; set one"
                                      : "no max_cost applies; set one, or give --max-cost"));
}

// With a limit of its own, the command needs no policy file.
std::shared_ptr<const policy::Settings> find_settings(const std::string& file,
                                                      const policy::Selector& selector,
                                                      std::optional<double> max_cost) {
  policy::Settings settings;
  if (std::filesystem::exists(file)) {
    settings = *policy::LiveSettings(file, selector).current();
  } else if (!max_cost) {
    throw policy::Error(fmt::format(
        "{}: there is no such policy file; give --max-cost, or set COSTFENCE_POLICY_FILE", file));
  }
  if (max_cost) {
    settings.max_cost = max_cost;
    settings.max_cost_from_defaults = false;
  }
  const bool takes_max_cost =
      settings.engine != policy::Engine::bigquery && settings.engine != policy::Engine::none;
  if (takes_max_cost && !settings.max_scan && !settings.max_dollars) require_limit(file, settings);
  return std::make_shared<const policy::Settings>(std::move(settings));
}

plan::Plan read_plan(const std::string& file) {
  namespace sqlserver = engines::sqlserver;
  try {
    return sqlserver::read_showplan(read_file(file, sqlserver::max_showplan_bytes));
  } catch (const plan::Unreadable& error) {
    throw std::runtime_error(fmt::format("{}: not a usable plan: {}", file, error.what()));
  }
}

gate::Preview preview_saved(const ExplainOptions& options) {
  plan::Plan plan = read_plan(options.plan_file);
  const std::string file = usual_policy_file();
  const auto settings = std::make_shared<const policy::Settings>(gate::in_units_of(
      policy::Engine::sqlserver,
      *find_settings(file, {.entry = environment("COSTFENCE_POLICY").value_or("")},
                     options.max_cost)));
  require_limit(file, *settings);
  const gate::Verdict verdict = gate::decide(std::move(plan), *settings, true);
  return {verdict, gate::explain(verdict, *settings), settings};
}

gate::Preview preview_live(const ExplainOptions& options) {
  const auto [setup, login] = find_destination(options.connection);
  const auto settings = find_settings(setup.policy_file, setup.selector, options.max_cost);
  std::string sql = read_sql(options);
  target::Session session(*login.library);
  session.open(login, login_patience);
  const policy::Engine engine = engines::choose_engine({session, login}, settings->engine);
  if (engine == policy::Engine::bigquery && options.max_cost) {
    throw std::runtime_error(
        "--max-cost is in an optimizer's units, and BigQuery bills bytes: set max_scan or "
        "max_dollars in the policy");
  }
  const auto applied =
      std::make_shared<const policy::Settings>(gate::in_units_of(engine, *settings));
  try {
    gate::Gate gate({session, login}, settings);
    if (const auto objection = gate.objection()) throw policy::Error(*objection);
    if (engine != policy::Engine::none) require_limit(setup.policy_file, *applied);
    return gate.preview(std::move(sql), catalog_patience);
  } catch (const sql::Error& error) {
    // To the agent, a failed check is a refusal like any other.
    if (error.first().native != static_cast<int>(gate::Code::check_failed)) throw;
    return {{.decision = gate::Decision::unpriced}, {.refusal = error.first()}, applied};
  }
}

}  // namespace

ExitStatus explain(const ExplainOptions& options) {
  const gate::Preview preview =
      options.plan_file.empty() ? preview_live(options) : preview_saved(options);
  fmt::print("{}", options.json ? as_json(preview) : as_text(preview, Terminal(), options.all));
  return preview.verdict.refuses() ? ExitStatus::refused_or_failed : ExitStatus::fine;
}

}  // namespace costfence::cli
