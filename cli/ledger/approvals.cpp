#include "cli/ledger/approvals.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>

#include "audit/events.h"
#include "audit/file.h"
#include "cli/json.h"
#include "cli/ledger/entries.h"
#include "cli/ledger/request_output.h"
#include "gate/units.h"
#include "ledger/budgets.h"
#include "support/text.h"

namespace costfence::cli {
namespace {

using ledger::Request;
using State = Request::State;

struct Case {
  Request request;
  policy::Settings settings;  // of its entry
};

std::vector<Case> cases(const std::string& dsn) {
  std::map<std::string, std::vector<Request>> by_ledger;
  std::set<std::string> seen;
  std::vector<Case> found;
  for (const Entry& entry : entries_with_ledger(dsn)) {
    const policy::Settings& settings = entry.settings;
    if (!settings.approvals || !ledger_exists(settings)) continue;
    if (!by_ledger.contains(settings.ledger))
      by_ledger[settings.ledger] = ledger::Requests(ledger::store_at(settings.ledger)).all();
    // Many DSNs may share the defaults.
    const bool by_dsn = settings.entry.empty() && !entry.dsn.empty();
    for (const Request& request : by_ledger[settings.ledger]) {
      if (same_letters(request.entry, settings.entry) &&
          (!by_dsn || same_letters(request.dsn, entry.dsn)) &&
          seen.insert(request.id + request.subject).second)
        found.push_back({request, settings});
    }
  }
  std::ranges::stable_sort(found, {}, [](const Case& each) { return each.request.created; });
  return found;
}

std::string account_name() {
  const passwd* const account = getpwuid(getuid());
  return account != nullptr ? account->pw_name : fmt::format("uid {}", getuid());
}

// A log that root creates goes to its folder's owner, or the application could not write it.
void open_audit_log(const std::string& path) try {
  const bool is_new = path != "stderr" && !std::filesystem::exists(path);
  audit::open({path});
  struct stat folder {};
  if (is_new && geteuid() == 0 &&
      (stat(std::filesystem::path(path).parent_path().c_str(), &folder) != 0 ||
       lchown(path.c_str(), folder.st_uid, folder.st_gid) != 0))
    throw std::system_error(errno, std::generic_category(), path);
} catch (const std::system_error& error) {
  throw std::runtime_error(
      fmt::format("nothing was decided: cannot write the audit log {}", error.what()));
}

void record(const Request& request, const std::string& path) {
  audit::Fields fields;
  fields.add("host", audit::host_name())
      .add("dsn", request.dsn.empty() ? "defaults" : request.dsn)
      .add("entry", request.entry)
      .add("agent", request.agent)
      .add("run", request.run)
      .add("request", request.id)
      .add("decision", name_of(request.state))
      .add("by", request.decided_by)
      .add("account", account_name())
      .add("cost", request.cost)
      .add("seconds", request.seconds)
      .add("reason", request.reason);
  if (const auto& top_up = request.top_up)
    fields.add("measure", policy::measure_names.at(top_up->measure)).add("amount", top_up->amount);
  // Without a size, it is never rotated here: the new file would be this user's.
  audit::append({path}, audit::event_line("approval", audit::new_id(), fields));
}

ExitStatus decline(const std::string& why) {
  print_error(why);
  return ExitStatus::refused_or_failed;
}

std::string outcome_of(const Request& request, const policy::Settings& settings) {
  if (request.state == State::denied) return "The agent is told why on its next try.";
  if (const auto& top_up = request.top_up) {
    return fmt::format("The budget has {} more{}.",
                       gate::describe_amount(top_up->measure, top_up->amount, settings),
                       gate::measure_suffix(top_up->measure));
  }
  return "The agent may now send it again, and it will run once.";
}

// Throws where the options do not suit this kind of request.
Request decided(Request request, State decision, const ApprovalOptions& options) {
  auto& top_up = request.top_up;
  if (options.seconds > 0 && top_up)
    throw std::runtime_error("--seconds is for a statement; this request is for more budget");
  if (options.amount > 0) {
    if (!top_up) throw std::runtime_error("--amount is for a budget; this request is a statement");
    const bool counted = top_up->measure != policy::cost && top_up->measure != policy::seconds &&
                         top_up->measure != policy::dollars;
    if (counted && options.amount != std::floor(options.amount)) {
      throw std::runtime_error(fmt::format("--amount must be a whole number of {}",
                                           policy::measure_names.at(top_up->measure)));
    }
    top_up->amount = options.amount;
  }
  request.state = decision;
  request.decided_by = environment("SUDO_USER").value_or(account_name());
  request.reason = options.reason;
  request.seconds = options.seconds > 0 ? std::optional(options.seconds) : std::nullopt;
  request.start_lifetime();
  return request;
}

bool period_is_over(const Request::TopUp& top_up) {
  const auto holder = ledger::Holder::from_key(top_up.account);
  return holder && holder->period && holder->start + *holder->period <= ledger::now();
}

void grant(ledger::Store& store, const Request::TopUp& top_up) try {
  ledger::Amounts granted{};
  granted.at(top_up.measure) = top_up.amount;
  store.add(std::array{ledger::Account{top_up.account, top_up.account_expires}}, {}, granted);
} catch (const ledger::Unavailable& error) {
  // It may have been added all the same, so the request is not opened again.
  throw std::runtime_error(
      fmt::format("approved, but the budget may not have been raised ({}); if it was not, the "
                  "agent's next try makes a new request",
                  error.what()));
}

ExitStatus decide(State decision, const ApprovalOptions& options) {
  std::vector<Case> found = cases(options.dsn);
  std::erase_if(found,
                [&](const Case& each) { return !same_letters(each.request.id, options.id); });
  if (found.empty()) {
    return decline(fmt::format(
        "there is no request {}: it may have expired; costfence approvals lists them", options.id));
  }
  if (found.size() > 1) throw std::runtime_error("several requests have this id: give --dsn");
  const auto& [before, settings] = found.front();
  const bool withdraws =
      decision == State::denied && before.state == State::approved && !before.top_up;
  if (before.state != State::pending && !withdraws) {
    return decline(fmt::format("request {} was already {} by {}{}", before.id,
                               before.state == State::denied ? "denied" : "approved",
                               before.decided_by, before.state == State::used ? ", and ran" : ""));
  }
  if (before.top_up && period_is_over(*before.top_up))
    return decline(fmt::format("request {} is for a period that is over", before.id));

  const Request after = decided(before, decision, options);
  if (!settings.audit.empty()) open_audit_log(settings.audit);
  ledger::Store& store = ledger::store_at(settings.ledger);
  // Only the one who moves the request on goes further, so a top-up is never added twice.
  if (!ledger::Requests(store).update(before, after))
    return decline(fmt::format("request {} has just been decided, used or has expired", before.id));
  if (!settings.audit.empty()) record(after, settings.audit);
  if (after.top_up && decision == State::approved) grant(store, *after.top_up);

  if (options.json) {
    print_json(request_as_json(after, settings));
  } else {
    print_request(after, settings, Terminal());
    fmt::print("{}\n", outcome_of(after, settings));
  }
  return ExitStatus::fine;
}

}  // namespace

ExitStatus list_approvals(const ApprovalOptions& options) {
  std::vector<Case> found = cases(options.dsn);
  if (!options.all)
    std::erase_if(found, [](const Case& each) { return each.request.state != State::pending; });
  if (options.json) {
    auto requests = Json::array();
    for (const Case& each : found) requests.push_back(request_as_json(each.request, each.settings));
    print_json({{"requests", std::move(requests)}});
    return ExitStatus::fine;
  }
  const Terminal terminal;
  for (const Case& each : found) {
    print_request(each.request, each.settings, terminal);
    fmt::print("\n");
  }
  fmt::print("{}\n", found.empty() ? "No request is waiting."
                                   : "Decide with: costfence approve ID, or deny ID --reason TEXT");
  return ExitStatus::fine;
}

ExitStatus approve(const ApprovalOptions& options) { return decide(State::approved, options); }

ExitStatus deny(const ApprovalOptions& options) {
  if (options.reason.size() > ledger::max_reason_bytes) {
    throw std::runtime_error(fmt::format(
        "--reason must fit in the agent's error: give at most {} bytes", ledger::max_reason_bytes));
  }
  return decide(State::denied, options);
}

}  // namespace costfence::cli
