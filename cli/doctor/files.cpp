#include "cli/doctor/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "cli/connection.h"
#include "cli/ledger/entries.h"
#include "ledger/store.h"
#include "net/module.h"
#include "policy/live_settings.h"
#include "support/text.h"

namespace costfence::cli::doctor {
namespace {

// Opening it would create it, and as a user that the application may not be.
Finding writable_file(const std::string& path) {
  expect(!std::filesystem::is_directory(path), path + " is a folder");
  const bool exists = std::filesystem::exists(path);
  const std::string tested = exists ? path : std::filesystem::path(path).remove_filename().string();
  if (faccessat(AT_FDCWD, tested.c_str(), W_OK | (exists ? R_OK : X_OK), AT_EACCESS) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to " + tested);
  }
  const std::string detail = fmt::format("{} can be {}", path, exists ? "written" : "created");
  if (geteuid() != 0) return ok(detail + " by this user");
  return {Status::warning, detail + " by root, which says little of other users",
          "run the doctor as the application's user"};
}

Finding audit_log(const std::string& path) {
  if (path.empty()) return {Status::skipped, "the policy names none"};
  if (path == "stderr") return ok("goes to the application's standard error");
  return writable_file(path);
}

Finding usable_ledger(const policy::Settings& settings) {
  const bool is_file = !policy::is_redis_url(settings.ledger);
  Finding finding = is_file ? writable_file(settings.ledger) : ok("the Redis server answers");
  // A reservation on no account takes a statement's way, and spends nothing.
  if (ledger_exists(settings)) ledger::store_at(settings.ledger).reserve({}, {});
  return finding;
}

Finding webhook_client() {
  net::module();
  return ok("the network module loads; nothing was sent");
}

Finding policy_entries(const policy::Policy& policy, const policy::Settings& own) {
  std::vector<std::string> in_use{lower(own.entry)};
  for (const std::string& dsn : target::dsn_names()) {
    if (!is_guarded(dsn)) continue;
    in_use.push_back(lower(dsn));
    in_use.push_back(lower(target::dsn_setting(dsn, "CostFencePolicy").value_or("")));
  }
  std::vector<std::string> idle;
  for (const policy::Settings& entry : policy.entries) {
    if (std::ranges::count(in_use, lower(entry.entry)) == 0) idle.push_back(entry.entry);
  }
  if (idle.empty()) return ok("none is without a DSN");
  return {Status::warning, fmt::format("no guarded DSN matches: {}", fmt::join(idle, ", "))};
}

// Host and port, spelt alike for every driver. Empty if the keys name no server.
std::string address_of(const target::ConnectionString& keys) {
  const auto given = [&](std::initializer_list<const char*> names) {
    for (const char* name : names) {
      if (const auto value = keys.get(name)) return lower(trim(*value));
    }
    for (const char* name : names) {
      if (const auto value = target::dsn_setting(keys.get("DSN").value_or(""), name)) {
        return lower(*value);
      }
    }
    return std::string();
  };
  std::string host = given({"Address", "Addr", "Server", "Servername"});
  std::string port = given({"Port"});
  if (host.starts_with("tcp:")) host.erase(0, host.find(':') + 1);
  if (const std::size_t comma = host.find(','); comma != std::string::npos) {
    port = trim(host.substr(comma + 1));
    host = std::string(trim(host.substr(0, comma)));
  }
  if (host == "127.0.0.1" || host == "::1" || host == "(local)") host = "localhost";
  const bool usual_port = port.empty() || port == "1433" || port == "5432";
  return host.empty() || usual_port ? host : fmt::format("{}:{}", host, port);
}

}  // namespace

bool test_libraries(Report& report, const target::ConnectionString& keys,
                    const odbc::Setup& setup) {
  const std::string& dsn = setup.selector.dsn;
  const std::string guard =
      dsn.empty() ? "run costfence install, and name the CostFence driver in Driver="
                  : fmt::format("run costfence install --dsn {}, and use the DSN it adds", dsn);
  const bool guarded = report.test("guarded", guard, [&] {
    expect(target::is_costfence(setup.driver),
           fmt::format("the driver '{}' is not CostFence, so no limit applies", setup.driver));
    return ok(fmt::format("by the driver '{}'", setup.driver));
  });
  const bool loads =
      report.test("real driver",
                  "install it, and name it in the CostFence entry's Target in odbcinst.ini", [&] {
                    target::ConnectionString copy = keys;
                    if (guarded) odbc::read_setup(copy);  // a twin has to have a target
                    return ok(target::load(setup.target).path + " loads");
                  });
  if (guarded && loads) {
    const std::string fix =
        fmt::format("run costfence install, or set the Driver of '{}' to the path of {}",
                    setup.driver, target::library_for(target::load(setup.target).widths));
    report.test("CostFence library", fix, [&] {
      odbc::load_matching(setup.target, target::widths_of_twin(setup.driver));
      return ok("loads, and fits the real driver");
    });
  }
  return loads;
}

std::optional<policy::Settings> test_policy(Report& report, const odbc::Setup& setup) {
  std::optional<policy::LiveSettings> live;
  report.test("policy", "correct the file or the entry's name; costfence check shows the result",
              [&]() -> Finding {
                const auto& settings = *live.emplace(setup.policy_file, setup.selector).current();
                const std::string source = fmt::format(
                    "{} in {}", settings.entry.empty() ? "defaults" : settings.entry, live->path());
                if (!settings.observes()) return ok(source);
                return {Status::warning, source + " OBSERVES ONLY: nothing is refused or stopped",
                        "pick a limit with costfence calibrate, then set mode: enforce"};
              });
  if (!live) return std::nullopt;
  const policy::Settings settings = *live->current();
  report.test("audit log", "make its folder, and let the application's user write there",
              [&] { return audit_log(settings.audit); });
  if (!settings.ledger.empty()) {
    report.test("ledger",
                "let the application's user write the file and its folder, or check the Redis "
                "server and its URL; until then, statements get error 90003",
                [&] { return usable_ledger(settings); });
  }
  if (settings.approvals && !settings.approvals->webhook.empty())
    report.test("webhook", "install libcostfence-net.so, libcurl and hiredis", webhook_client);
  report.test("policy entries",
              "correct or remove each name, unless a connection string's CostFencePolicy uses it",
              [&] { return policy_entries(live->policy(), settings); });
  return settings;
}

void test_other_dsns(Report& report, const target::ConnectionString& keys) {
  report.test("other DSNs", "remove or guard each one that an agent could name", [&]() -> Finding {
    const std::string address = address_of(keys);
    if (address.empty()) return {Status::skipped, "this connection names no server"};
    std::vector<std::string> unguarded;
    for (const std::string& dsn : target::dsn_names()) {
      if (same_letters(dsn, keys.get("DSN").value_or("")) || is_guarded(dsn)) continue;
      target::ConnectionString other("");
      other.set("DSN", dsn);
      if (address_of(other) == address) unguarded.push_back(dsn);
    }
    if (unguarded.empty()) return ok("none reaches this server unguarded");
    return {Status::warning,
            fmt::format("unguarded, to the same server: {}", fmt::join(unguarded, ", "))};
  });
}

}  // namespace costfence::cli::doctor
