// Setting the gate up, and what follows once a statement has started.
#include "gate/gate.h"

#include <fmt/core.h>

#include "gate/refusal.h"
#include "gate/stop_message.h"
#include "gate/units.h"
#include "support/log.h"

namespace costfence::gate {

std::optional<std::string> objection_to(const policy::Settings& settings, policy::Engine name,
                                        const engines::Engine& engine) {
  if (auto unfit = why_unfit(name, settings)) return std::move(unfit->cause);
  return engine.objection(settings);
}

Gate::Gate(engines::Caller caller, ledger::Identity identity, policy::LiveSettings policy)
    : Gate(std::move(caller), policy.current()) {
  identity_ = std::move(identity);
  policy_.emplace(std::move(policy));
  policy_->require([this, engine = fixed_settings_->engine](const policy::Settings& settings) {
    const auto objection = settings.engine == engine
                               ? objection_to(settings, engine_name_, *engine_)
                               : "an open connection cannot change its engine";
    if (objection) {
      throw policy::Error(fmt::format("{}: {} for {}", policy_->path(), *objection,
                                      settings.entry.empty() ? "defaults" : settings.entry));
    }
    require_audit_log(settings);
  });
}

Gate::Gate(engines::Caller caller, std::shared_ptr<const policy::Settings> settings)
    : fixed_settings_(std::move(settings)), caller_(std::move(caller)), transaction_(caller_) {
  caller_.observing = fixed_settings_->observes();
  engine_name_ = engines::choose_engine(caller_, fixed_settings_->engine);
  engine_ = engines::make_engine(caller_, engine_name_);
  second_cancel_ = engine_->second_cancel();
}

void Gate::adopt(const std::shared_ptr<const policy::Settings>& written) {
  settings_ = std::make_shared<policy::Settings>(in_units_of(engine_name_, *written));
  engine_->adopt(*settings_);
  written_settings_ = written;
}

Known Gate::read(std::string text) {
  const auto& settings = current_settings();
  return {engine_->read(std::move(text), *settings), settings};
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

void Gate::run_set(std::string run) {
  identity_.run = std::move(run);
  recorder_.identity_changed();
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
