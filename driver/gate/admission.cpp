// The gate's decisions before a statement runs. gate.cpp has what follows.
#include <fmt/core.h>

#include <algorithm>

#include "engines/failures.h"
#include "gate/gate.h"
#include "gate/refusal.h"
#include "gate/stop_message.h"
#include "support/log.h"

namespace costfence::gate {
namespace {

using Clock = std::chrono::steady_clock;
// Refusals are routine, and each throw takes longer than wording one.
using Objection = std::optional<sql::Error>;

sql::Error cancelled(bool transaction_lost = false) {
  std::string text = "Operation canceled; not run.";
  if (transaction_lost) text += fmt::format(" {}.", transaction_lost_notice);
  return sql::Error(own_error("HY008", text));
}

Seconds check_limit(const Run& run, const policy::Settings& settings) {
  // A price that changes nothing is not worth a long wait.
  constexpr Seconds while_observing{2};
  const Seconds limit = settings.observes() ? std::min(settings.pricing_seconds, while_observing)
                                            : settings.pricing_seconds;
  return run.application_timeout == Seconds{0} ? limit : std::min(run.application_timeout, limit);
}

bool is_approved(const Run& run, Bookkeeper* books) {
  return run.verdict.decision == Decision::over_limit && books != nullptr && books->is_approved();
}

bool commits_first(const engines::Reading& reading) {
  const auto& steps = reading.transaction_steps;
  return !steps.empty() && steps.front() == engines::TransactionStep::commit;
}

}  // namespace

void Gate::admit_prepare(Run& run, Known& known) {
  const policy::Settings& settings = begin_check(run, known);
  if (settings.observes() || known.reading->markers > 0 ||
      known.reading->work != engines::Work::query)
    return;
  const bool was_lost = transaction_.is_lost();
  const sql::Parameters none{.sets = 1};
  const Ruling ruling = rule(run, known, none, [&](Bookkeeper* books) -> Objection {
    judge(run, known, none);
    if (run.verdict.decision != Decision::over_limit || is_approved(run, books)) return {};
    return refuse(run, known, none, books);
  });
  // Anything else can wait: what it names may exist by the time it is executed.
  const bool final = run.verdict.decision == Decision::over_limit || run.cancelled ||
                     caller_.session.severed() || transaction_.is_lost() != was_lost;
  if (!ruling.objection || !final) return;
  if (!settings.audit.empty()) recorder_.record(run, known, identity_, engine_name_, ruling, false);
  throw *ruling.objection;
}

void Gate::admit(Run& run, Known& known, const sql::Parameters& parameters) {
  const policy::Settings& settings = begin_check(run, known);
  run.parameter_sets = parameters.sets;
  const Ruling ruling = rule(run, known, parameters, [&](Bookkeeper* books) -> Objection {
    judge(run, known, parameters);
    if (run.verdict.refuses() && !is_approved(run, books))
      return refuse(run, known, parameters, books);
    if (commits_first(*run.reading)) admit_commit();
    if (run.cancelled) return cancelled();
    if (books != nullptr) books->admit();
    return {};
  });
  const bool will_run = !ruling.objection || (settings.observes() && !run.cancelled);
  if (!settings.audit.empty())
    recorder_.record(run, known, identity_, engine_name_, ruling, will_run);
  if (!will_run) throw run.cancelled && settings.observes() ? cancelled() : *ruling.objection;

  // Cancelling a COMMIT would leave its outcome in doubt.
  const bool control = run.reading->work == engines::Work::control && !run.reading->unpriced;
  const bool has_own_limit = ruling.request && ruling.request->seconds;
  start(run, settings,
        control         ? Seconds{0}
        : has_own_limit ? Seconds(*ruling.request->seconds)
                        : time_limit(run.verdict.decision, settings));
}

void Gate::admit_call(Run& run, bool returns_rows) {
  require_connection();
  run.meter.reset();
  run.reading.reset();
  run.verdict = {.metadata = true};
  const policy::Settings& settings = *current_settings();
  if (returns_rows && needs_ledger(settings))
    Bookkeeper::charge_at_end(settings, ledger::accounts_for(settings, identity_, ledger::now()),
                              run);
  start(run, settings, settings.max_seconds);
  transaction_.touched();
}

Preview Gate::preview(std::string text, Seconds patience) {
  Run run([] {});
  Known known = read(std::move(text));
  judge(run, known, {.read = [](std::size_t, std::size_t count) { return sql::Values(count); }},
        true);
  return {run.verdict, explain(run.verdict, *known.settings, catalog(patience)), known.settings};
}

const policy::Settings& Gate::begin_check(Run& run, Known& known) {
  require_connection();
  run.meter.reset();
  if (const auto& settings = current_settings(); known.settings != settings) {
    // A text past the limit was not kept, and reads the same under any policy.
    const bool kept = !known.reading->text.empty();
    known = kept ? read(known.reading->text) : Known{known.reading, settings};
  }
  run.reading = known.reading;
  run.verdict = {};
  caller_.observing = known.settings->observes();
  return *known.settings;
}

template <class Decide>
Ruling Gate::rule(Run& run, const Known& known, const sql::Parameters& parameters, Decide decide) {
  const bool timed = !known.settings->audit.empty();
  const auto began = timed ? Clock::now() : Clock::time_point();
  Ruling ruling;
  std::optional<Bookkeeper> books;
  try {
    if (needs_ledger(*known.settings))
      books.emplace(*known.settings, identity_, run, *known.reading, parameters, caller_.session);
    ruling.objection = decide(books ? &*books : nullptr);
  } catch (const ledger::Unavailable& error) {
    log::error(fmt::format("the ledger cannot be used: {}", error.what()));
    ruling.objection.emplace(check_failed(
        engines::passing_failure(fmt::format("the budget ledger cannot be used ({})", error.what()))
            .advice));
  } catch (const sql::Error& error) {
    ruling.objection = error;
  } catch (const engines::NeedsCaller&) {
    ruling.unknown = true;
  } catch (const std::exception& error) {
    log::error(fmt::format("a check failed unexpectedly: {}", error.what()));
    ruling.objection.emplace(check_failed(
        {"CostFence itself met a fault", "tell the operator, who will find it in syslog"}));
    run.verdict = {};
  }
  if (books) ruling.request = books->request();
  if (timed) ruling.took = Clock::now() - began;
  return ruling;
}

void Gate::start(Run& run, const policy::Settings& settings, Seconds limit) {
  run.limit = settings.observes() ? Seconds{0} : limit;
  run.meter.set_caps(settings.observes() || run.verdict.metadata ? 0 : settings.max_rows,
                     settings.observes() ? 0 : settings.max_result_tokens);
  run.may_be_cut_short = run.has_one_result() && !(run.reading && run.reading->writes) &&
                         !transaction_.is_implicit() && !transaction_.is_open();
  run.began_in_transaction = transaction_.is_open();
  run.second_cancel = &second_cancel_;
  run.stopwatch.start(run.limit, run.meter.is_on());
  run.meter.start();
}

void Gate::judge(Run& run, Known& known, const sql::Parameters& parameters, bool keep_plan) {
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

sql::Error Gate::refuse(Run& run, const Known& known, const sql::Parameters& parameters,
                        Bookkeeper* books) {
  const policy::Settings& settings = *known.settings;
  log::info(fmt::format("{} a statement of cost {:g}",
                        settings.observes() ? "would refuse" : "refused", run.verdict.cost));
  const engines::Reading& reading = *known.reading;
  std::string statement = fmt::format("{}{}", caller_.login.identity(), reading.text);
  if (reading.markers > 0) sql::append_contents(statement, parameters.read(0, reading.markers));
  // Of an array, only the first set is known here.
  const bool again = parameters.sets == 1 && note_refusal(std::hash<std::string>()(statement));
  const bool over = run.verdict.decision == Decision::over_limit;
  const Seconds patience = settings.observes() ? Seconds{0} : catalog_patience;
  const std::string request = books != nullptr ? books->note_refusal() : "";
  Explanation explanation = explain(run.verdict, settings, over ? catalog(patience) : nullptr,
                                    !request.empty() ? request
                                    : again          ? refused_before
                                                     : "");
  if (!settings.audit.empty() && run.verdict.plan) {
    run.verdict.findings = std::make_shared<audit::Fields>(
        audit::describe_findings(explanation.guidance.findings, run.verdict.plan->missing_indexes));
  }
  return sql::Error(std::move(*explanation.refusal));
}

// All the tables of one message share the time.
plan::FactSource Gate::catalog(Seconds patience) {
  return [this, deadline = Clock::now() + patience](const plan::Table& table) {
    return engine_->facts(table, deadline - Clock::now(), {});
  };
}

}  // namespace costfence::gate
