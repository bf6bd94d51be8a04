#include "gate/bookkeeper.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>

#include "audit/statement_text.h"
#include "engines/shape.h"
#include "gate/refusal.h"
#include "gate/units.h"
#include "gate/webhook.h"
#include "net/webhook.h"
#include "support/text.h"

namespace costfence::gate {
namespace {

using ledger::Request;
using State = Request::State;

// Nobody reads more than this before approving it.
constexpr std::size_t max_subject_bytes = std::size_t{1} << 20;

std::string whose(const ledger::Holder& holder) {
  const char* const all = holder.agent ? "" : " for all agents";
  return holder.period ? fmt::format("in this {} period{}", policy::show_period(holder.period), all)
                       : fmt::format("in this run{}", all);
}

std::string when_it_resets(const ledger::Holder& holder) {
  if (!holder.period) return "it resets only with a new run";
  const ledger::Time end = holder.start + *holder.period;
  const auto minutes = std::chrono::ceil<std::chrono::minutes>(end - ledger::now());
  return fmt::format("it resets at {:%Y-%m-%d %H:%M:%S} UTC, within {} min",
                     fmt::gmtime(std::chrono::system_clock::to_time_t(end)), minutes.count());
}

std::string shown(const sql::Value& value) {
  if (value.state == sql::Value::State::null) return "NULL";
  if (value.state == sql::Value::State::unknown) return "OUTPUT";
  return value.state == sql::Value::State::bytes ? fmt::format("0x{}", sql::to_hex(value.data))
                                                 : enclose(value.data, '\'', '\'');
}

}  // namespace

Bookkeeper::Bookkeeper(const policy::Settings& settings, const ledger::Identity& identity, Run& run,
                       const engines::Reading& sent, const sql::Parameters& parameters,
                       const target::Session& session)
    : settings_(settings),
      identity_(identity),
      run_(run),
      sent_(sent),
      parameters_(parameters),
      session_(session),
      store_(ledger::store_at(settings.ledger)),
      accounts_(ledger::accounts_for(settings, identity, ledger::now())) {}

// The agent, the database, the text, and every value with its type. None where a value cannot be
// seen, and so not vouched for.
std::optional<std::string> Bookkeeper::statement_subject() const {
  std::string bytes;
  for (const std::string& part : {lower(settings_.entry), lower(identity_.dsn), identity_.agent,
                                  session_.database(), sent_.text})
    bytes += fmt::format("{}:{}", part.size(), part);
  for (std::size_t set = 0;
       set < parameters_.sets && sent_.markers > 0 && bytes.size() <= max_subject_bytes; ++set) {
    const sql::Values values = parameters_.read(set, sent_.markers);
    if (std::ranges::any_of(values, [](const sql::Value& value) {
          return value.state == sql::Value::State::unknown && !value.output;
        }))
      return std::nullopt;
    for (const sql::Value& value : values)
      bytes += fmt::format("{}:{},", static_cast<int>(value.type), shown(value));
    bytes += ';';
  }
  if (bytes.size() > max_subject_bytes) return std::nullopt;
  // The ledger holds text, which would blur bytes that are not UTF-8.
  return is_utf8(bytes) ? fmt::format("statement {}", bytes)
                        : fmt::format("bytes {}", sql::to_hex(bytes));
}

bool Bookkeeper::is_approved() {
  const auto subject = settings_.approvals && !run_.verdict.unpriced_and_refused(settings_)
                           ? statement_subject()
                           : std::nullopt;
  auto found = subject ? ledger::Requests(store_).find(*subject) : std::nullopt;
  if (!found || !found->permits(run_.verdict.cost)) return false;
  request_ = std::move(found);
  return true;
}

std::string Bookkeeper::note_refusal() {
  ledger::Amounts wanted{};
  wanted[policy::refusals] = 1;
  reserve(wanted);
  if (!settings_.approvals || run_.verdict.decision != Decision::over_limit ||
      run_.verdict.unpriced_and_refused(settings_))
    return {};
  auto subject = statement_subject();
  if (!subject) return {};
  return ask(
      {.subject = std::move(*subject), .why = describe_excess(run_.verdict.cost, settings_)});
}

void Bookkeeper::admit() {
  if (run_.reading->work <= engines::Work::ping && !run_.reading->unpriced) return;
  const bool approved = request_.has_value();
  // Tools send these by themselves, and hide any error from the agent. A pool needs them to
  // connect.
  if (run_.verdict.metadata) return charge_at_end(settings_, accounts_, run_);
  ledger::Amounts wanted{};
  const auto dollars = dollars_for(run_.verdict.cost, settings_);
  // Where bytes are billed, a few rows cost as much as all.
  if (!dollars && run_.verdict.decision == Decision::allow &&
      engines::is_sample(sent_.tokens(), parameters_)) {
    for (ledger::Account& account : accounts_.accounts) {
      account.limits[policy::statements] = account.limits[policy::cost] =
          account.limits[policy::refusals] = policy::unlimited;
    }
  } else if (accounts_.lacks_run) {
    throw sql::Error(check_failed({"this DSN has a budget for each run, and no run is set",
                                   "ask the operator to set CostFenceRun in the connection string, "
                                   "COSTFENCE_RUN, or connection attribute 19001"}));
  } else {
    wanted[policy::statements] = 1;
    wanted[policy::cost] = run_.verdict.cost;
    wanted[policy::dollars] = dollars.value_or(0);
  }
  // A person has seen this cost, so it is charged but cannot hold the statement back.
  for (ledger::Account& account : accounts_.accounts) {
    if (approved)
      account.limits[policy::cost] = account.limits[policy::dollars] =
          account.limits[policy::refusals] = policy::unlimited;
  }
  reserve(wanted);
  if (approved) {
    Request used = *request_;
    used.state = State::used;
    if (!ledger::Requests(store_).update(*request_, used)) {
      for (double& each : wanted) each = -each;
      store_.add(accounts_.accounts, wanted, {});
      throw sql::Error(refusal(
          Code::over_limit, "Refused, not run: its approval has just been used or has expired",
          {"an approval lets a statement run once", "send it again to ask for another"}));
    }
  }
  charge_at_end(settings_, accounts_, run_);
}

void Bookkeeper::charge_at_end(const policy::Settings& settings, const ledger::Accounts& accounts,
                               Run& run) {
  const auto limits_use = [](const ledger::Account& account) {
    return account.limits[policy::seconds] != policy::unlimited ||
           account.limits[policy::tokens] != policy::unlimited;
  };
  if (std::ranges::none_of(accounts.accounts, limits_use)) return;
  run.meter.on_use([location = settings.ledger, accounts = accounts.accounts](const Tally& tally) {
    ledger::Amounts used{};
    used[policy::seconds] = tally.elapsed.count();
    used[policy::tokens] = static_cast<double>(tally.tokens);
    ledger::store_at(location).add(accounts, used, {});
  });
}

void Bookkeeper::reserve(const ledger::Amounts& wanted) {
  if (accounts_.accounts.empty()) return;
  if (const auto shortfall = store_.reserve(accounts_.accounts, wanted)) refuse(*shortfall, wanted);
}

void Bookkeeper::refuse(const ledger::Shortfall& shortfall, const ledger::Amounts& wanted) {
  const ledger::Account& account = accounts_.accounts.at(shortfall.account);
  const ledger::Holder& holder = accounts_.holders.at(shortfall.account);
  const policy::Measure measure = shortfall.measure;
  const double spent = shortfall.balance.spent[measure];
  const double limit = account.limits[measure] + shortfall.balance.granted[measure];
  request_.reset();
  if (shortfall.wrap_up) throw sql::Error(wrap_up(limit - spent));

  const auto shown_as = [&](double value) { return describe_amount(measure, value, settings_); };
  std::string cause = fmt::format("{} of {}{} spent {}", shown_as(spent), shown_as(limit),
                                  measure_suffix(measure), whose(holder));
  const bool too_large = spent < limit;
  if (too_large) cause += fmt::format(", and this statement costs {}", shown_as(wanted[measure]));
  std::string headline = "Refused, not run: the budget is spent";
  if (settings_.approvals) {
    const double steps_a_unit = measure == policy::dollars ? 100 : 1;
    const double lacking =
        std::ceil((spent + wanted[measure] - limit) * steps_a_unit) / steps_a_unit;
    const double suggested = std::max(account.limits[measure], lacking);
    headline += fmt::format(
        ". {}",
        ask({.subject = fmt::format("budget {} {}", policy::measure_names.at(measure), account.key),
             .top_up = {{account.key, account.expires, measure, suggested}},
             .why = cause}));
  }
  throw sql::Error(refusal(Code::budget_spent, headline,
                           {fmt::format("{}; {}", cause, when_it_resets(holder)),
                            too_large ? "answer with what you have, or send a cheaper statement"
                                      : "answer with what you have"}));
}

std::string Bookkeeper::ask(Request wanted) {
  wanted.dsn = identity_.dsn.empty() ? settings_.entry : identity_.dsn;
  wanted.entry = settings_.entry;
  if (!wanted.top_up) wanted.database = session_.database();
  wanted.agent = identity_.agent;
  wanted.run = identity_.run;
  wanted.intent = audit::intent_of(sent_.tokens());
  wanted.sql = sent_.text.substr(0, max_subject_bytes);
  for (std::size_t set = 0; set < parameters_.sets && sent_.markers > 0 && !wanted.top_up; ++set) {
    for (const sql::Value& value : parameters_.read(set, sent_.markers))
      wanted.values.push_back(shown(value));
  }
  if (run_.verdict.priced) wanted.cost = run_.verdict.cost;
  wanted.lifetime = settings_.approvals->expires;

  auto [request, is_new] = ledger::Requests(store_).file(std::move(wanted));
  if (is_new && !settings_.approvals->webhook.empty()) {
    net::post_in_background(
        settings_.approvals->webhook,
        webhook_message(request, audit::mask(sent_.tokens(), sent_.dialect_known).sql, settings_));
  }
  request_ = std::move(request);
  if (request_->state != State::denied)
    return fmt::format("A person can approve request {}; resend it then", request_->id);
  std::string reason = one_line(request_->reason, ledger::max_reason_bytes);
  std::erase_if(reason, [](char c) { return (c & 0xC0) == 0x80; });  // one ? for each character
  std::ranges::replace_if(
      reason, [](char c) { return !is_ascii(c); }, '?');
  return fmt::format("A person denied request {}: {}", request_->id, reason);
}

}  // namespace costfence::gate
