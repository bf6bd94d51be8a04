#include "gate/gate.h"

#include <fmt/core.h>

#include <algorithm>

#include "gate/refusal.h"
#include "gate/stop_message.h"
#include "support/log.h"

namespace costfence::gate {
namespace {

// A message is good without the catalog, so it does not wait long.
constexpr Seconds catalog_patience{0.25};

sql::Error cancelled(bool transaction_lost = false) {
  std::string text = "Operation canceled; not run.";
  if (transaction_lost) text += fmt::format(" {}.", transaction_lost_notice);
  return sql::Error(own_error("HY008", text));
}

Seconds check_limit(const Run& run, const policy::Settings& settings) {
  if (run.application_timeout == Seconds{0}) return settings.pricing_seconds;
  return std::min(run.application_timeout, settings.pricing_seconds);
}

bool commits_first(const engines::Reading& reading) {
  const auto& steps = reading.transaction_steps;
  return !steps.empty() && steps.front() == engines::TransactionStep::commit;
}

}  // namespace

Gate::Gate(target::Session& session, target::Login login, bool autocommit,
           policy::LiveSettings policy)
    : policy_(std::move(policy)),
      caller_{session, std::move(login), autocommit},
      engine_(engines::make_engine(caller_, policy_->current()->engine)),
      second_cancel_(engine_->second_cancel()),
      transaction_(caller_) {
  policy_->require([this, engine = policy_->current()->engine](const policy::Settings& settings) {
    const auto objection = settings.engine == engine
                               ? engine_->objection(settings)
                               : "an open connection cannot change its engine";
    if (objection) {
      throw policy::Error(fmt::format("{}: {} for {}", policy_->path(), *objection,
                                      settings.entry.empty() ? "defaults" : settings.entry));
    }
  });
}

Gate::Gate(target::Session& session, target::Login login,
           std::shared_ptr<const policy::Settings> settings)
    : fixed_settings_(std::move(settings)),
      caller_{session, std::move(login)},
      engine_(engines::make_engine(caller_, fixed_settings_->engine)),
      transaction_(caller_) {
  if (const auto objection = engine_->objection(*fixed_settings_)) {
    throw policy::Error(std::string(*objection));
  }
}

Known Gate::read(std::string text) {
  const auto& settings = current_settings();
  return {engine_->read(std::move(text), *settings), settings};
}

void Gate::admit_prepare(Run& run, Known& known) {
  require_connection();
  if (known.reading->markers > 0 || known.reading->work != engines::Work::query) return;
  const bool was_lost = transaction_.is_lost();
  try {
    judge(run, known, {});
  } catch (const sql::Error&) {
    if (run.cancelled || caller_.session.severed() || transaction_.is_lost() != was_lost) throw;
    return;  // what it names may exist by the time it is executed
  }
  if (run.verdict.decision == Decision::over_limit) refuse(run, known, {});
}

void Gate::admit(Run& run, Known& known, const sql::Parameters& parameters) {
  require_connection();
  judge(run, known, parameters);
  if (run.verdict.refuses()) refuse(run, known, parameters);
  if (commits_first(*run.reading)) admit_commit();
  if (run.cancelled) throw cancelled();

  // Cancelling a COMMIT would leave its outcome in doubt.
  const bool control = run.reading->work == engines::Work::control && !run.reading->unpriced;
  run.limit = control ? Seconds{0} : time_limit(run.verdict.decision, *known.settings);
  start(run);
}

void Gate::start(Run& run) {
  run.began_in_transaction = transaction_.is_open();
  run.second_cancel = &second_cancel_;
  run.stopwatch.start(run.limit);
}

void Gate::admit_call(Run& run) {
  require_connection();
  run.reading.reset();
  run.verdict = {.metadata = true};
  run.limit = current_settings()->max_seconds;
  start(run);
  transaction_.touched();
}

void Gate::judge(Run& run, Known& known, const sql::Parameters& parameters, bool keep_plan) {
  if (known.settings != current_settings()) {
    // A text past the limit was not kept, and reads the same under any policy.
    const bool kept = !known.reading->text.empty();
    known = kept ? read(known.reading->text) : Known{known.reading, current_settings()};
  }
  const policy::Settings& settings = *known.settings;
  std::optional<Check> check(std::in_place, run, check_limit(run, settings));
  try {
    Judge judge(*engine_, settings, *check, keep_plan);
    run.verdict = judge.judge(known, parameters);
    run.reading = judge.reading();
  } catch (const engines::CheckFailed& failure) {
    log::info("a check failed");
    plan::Advice advice = failure.advice;
    if (caller_.session.severed()) throw sql::Error(check_failed(advice));
    if (check->timed_out()) {
      advice.cause = fmt::format("the server gave no plan within {:g} s", check->limit().count());
    }
    check.reset();
    const bool was_cancelled = run.cancelled;
    // Cancelling a check on the caller's own connection is as risky as cancelling a statement.
    const bool lost = caller_.session.take_interruption() && transaction_.is_open() &&
                      !keeps_transaction(run, *read("").reading);
    if (was_cancelled) throw cancelled(lost);
    throw sql::Error(check_failed(advice, lost ? transaction_lost_notice : ""));
  }
}

void Gate::refuse(const Run& run, const Known& known, const sql::Parameters& parameters) {
  log::info(fmt::format("refused a statement of cost {:g}", run.verdict.cost));
  const engines::Reading& reading = *known.reading;
  std::string statement = fmt::format("{}{}", caller_.login.identity(), reading.text);
  if (reading.markers > 0) sql::append_contents(statement, parameters.read(0, reading.markers));
  // Of an array, only the first set is known here.
  const bool again = parameters.sets == 1 && note_refusal(std::hash<std::string>()(statement));
  const bool over = run.verdict.decision == Decision::over_limit;
  throw sql::Error(
      *explain(run.verdict, *known.settings, over ? catalog(catalog_patience) : nullptr, again)
           .refusal);
}

// All the tables of one message share the time.
plan::FactSource Gate::catalog(Seconds patience) {
  return [this, deadline = std::chrono::steady_clock::now() + patience](const plan::Table& table) {
    return engine_->facts(table, deadline - std::chrono::steady_clock::now(), {});
  };
}

Preview Gate::preview(std::string text, Seconds patience) {
  Run run([] {});
  Known known = read(std::move(text));
  judge(run, known, {.read = [](std::size_t, std::size_t count) { return sql::Values(count); }},
        true);
  return {run.verdict, explain(run.verdict, *known.settings, catalog(patience)), known.settings};
}

void Gate::ran(const Run& run, engines::Outcome outcome) {
  if (!run.reading) return;
  engine_->ran(*run.reading, outcome);
  transaction_.ran(*run.reading, outcome.succeeded);
}

sql::Diagnostic Gate::stopped(Run& run) {
  log::info(fmt::format("stopped a statement after {:g} s", run.limit.count()));
  const auto reading = run.reading ? run.reading : read("").reading;
  const bool steps = !reading->transaction_steps.empty();
  bool lost = false;
  if (run.began_in_transaction || transaction_.has_writes()) {
    lost = !keeps_transaction(run, *reading);
  } else if (reading->writes || steps) {
    // A transaction that the batch began would otherwise stay open, and swallow later writes.
    lost = transaction_.roll_back() && !transaction_.is_implicit();
    lost |= steps && transaction_.is_implicit();
    if (lost) transaction_.mark_lost();
  }
  run.stopwatch.start(Seconds{0});  // its time is spent, and one stop is enough
  return stop_message(run, *reading, lost, catalog(catalog_patience));
}

// Where a transaction cannot be shown to be intact, rolling it back makes the message true.
bool Gate::keeps_transaction(Run& run, const engines::Reading& cancelled) {
  // Nobody can tell which of the batch's own BEGINs and COMMITs were reached.
  if (cancelled.transaction_steps.empty()) {
    try {
      run.cancelled = false;
      Check check(run, current_settings()->pricing_seconds);
      if (engine_->transaction_survived(cancelled, check.stop())) return true;
    } catch (const std::exception&) {
      log::info("could not tell whether the transaction survived a cancel");
    }
  }
  transaction_.roll_back();
  transaction_.mark_lost();
  return false;
}

void Gate::admit_commit() {
  require_connection();
  if (!transaction_.is_lost()) return;
  transaction_.roll_back();
  throw sql::Error(
      refusal(Code::stopped,
              transaction_.is_implicit()
                  ? "Not committed: the whole transaction is rolled back"
                  : "Not committed: the transaction was rolled back. Any write sent since then was "
                    "committed by itself",
              {"one of its statements was stopped, which undid the work before it",
               "start the transaction again, with that statement rewritten"}));
}

void Gate::reset() {
  engine_->reset();
  transaction_.ended();
}

void Gate::login_attribute_set(const target::Attribute& attribute) {
  auto& attributes = caller_.login.attributes;
  std::erase_if(attributes,
                [&](const target::Attribute& old) { return old.id() == attribute.id(); });
  attributes.push_back(attribute);
  engine_->attributes_changed();
}

void Gate::require_connection() const {
  if (!caller_.session.severed()) return;
  throw sql::Error(own_error("08S01",
                             "This connection was closed because it could not leave "
                             "showplan mode. Connect again."));
}

}  // namespace costfence::gate
