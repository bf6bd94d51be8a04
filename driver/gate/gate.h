// One connection's fence. Whoever calls it holds that connection's lock.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engines/engine.h"
#include "gate/bookkeeper.h"
#include "gate/explanation.h"
#include "gate/judge.h"
#include "gate/recorder.h"
#include "gate/run.h"
#include "gate/transaction.h"
#include "ledger/budgets.h"
#include "policy/live_settings.h"
#include "sql/diagnostic.h"
#include "support/bounded_map.h"

namespace costfence::gate {

// What would become of a statement.
struct Preview {
  Verdict verdict;
  Explanation explanation;
  std::shared_ptr<const policy::Settings> settings;
};

// Why no application could connect with these settings, if that is so.
std::optional<std::string> objection_to(const policy::Settings& settings, policy::Engine name,
                                        const engines::Engine& engine);

// A function that says no throws sql::Error, with the records for the application.
class Gate {
 public:
  // Throws target::SetupError or policy::Error.
  Gate(engines::Caller caller, ledger::Identity identity, policy::LiveSettings policy);
  // With settings that follow no file, and that the engine may object to.
  Gate(engines::Caller caller, std::shared_ptr<const policy::Settings> settings);

  policy::Engine engine() const { return engine_name_; }
  std::optional<std::string> objection() const {
    return objection_to(*fixed_settings_, engine_name_, *engine_);
  }

  // `raw` is the application's text as it came, in either width; `decode` makes UTF-8 of it.
  template <class Decode>
  std::shared_ptr<Known> recognize(std::string_view raw, bool wide, Decode decode) {
    auto& texts = wide ? wide_texts_ : ansi_texts_;
    if (const auto* const known = texts.find(raw)) return *known;
    auto known = std::make_shared<Known>(read(decode()));
    texts.put(raw, known, sizeof(Known) + bytes_per_character * raw.size());
    return known;
  }

  // Refuses only a statement without parameters that is over the limit.
  void admit_prepare(Run& run, Known& known);
  // On return, the statement may run and its time has started.
  void admit(Run& run, Known& known, const sql::Parameters& parameters);
  // For work that has no text, such as a catalog function.
  void admit_call(Run& run, bool returns_rows);
  void ran(const Run& run, engines::Outcome outcome);
  // After the statement's time ran out and its cursor was closed.
  sql::Diagnostic stopped(Run& run);

  // Prices the statement and never runs it. The catalog has `patience` to answer.
  Preview preview(std::string text, Seconds patience);

  void admit_commit();
  void transaction_ended() { transaction_.ended(); }
  void autocommit_set(bool on) { transaction_.set_autocommit(on); }
  void catalog_set() { engine_->attributes_changed(); }
  // For an attribute that side connections need as well.
  void login_attribute_set(const target::Attribute& attribute);
  void run_set(std::string run);
  void reset();
  // Throws once the connection has been severed.
  void require_connection() const;

 private:
  // A message is good without the catalog, so it does not wait long.
  static constexpr Seconds catalog_patience{0.25};
  static constexpr std::size_t text_cache_bytes = std::size_t{1} << 20;
  static constexpr std::size_t bytes_per_character = 6;  // the text, its tokens and its edits

  const std::shared_ptr<const policy::Settings>& current_settings() {
    const auto& written = policy_ ? policy_->current() : fixed_settings_;
    if (written != written_settings_) [[unlikely]] {
      adopt(written);
    }
    return settings_;
  }
  void adopt(const std::shared_ptr<const policy::Settings>& written);
  Known read(std::string text);
  const policy::Settings& begin_check(Run& run, Known& known);
  template <class Decide>
  Ruling rule(Run& run, const Known& known, const sql::Parameters& parameters, Decide decide);
  void start(Run& run, const policy::Settings& settings, Seconds limit);
  void judge(Run& run, Known& known, const sql::Parameters& parameters, bool keep_plan = false);
  sql::Error refuse(Run& run, const Known& known, const sql::Parameters& parameters,
                    Bookkeeper* books);
  plan::FactSource catalog(Seconds patience);
  bool keeps_transaction(Run& run, const engines::Reading& cancelled);

  std::optional<policy::LiveSettings> policy_;
  std::shared_ptr<const policy::Settings> fixed_settings_;  // where there is none
  std::shared_ptr<const policy::Settings> written_settings_;
  std::shared_ptr<const policy::Settings> settings_;  // those, as they apply to this engine
  engines::Caller caller_;
  ledger::Identity identity_;
  policy::Engine engine_name_{};
  std::unique_ptr<engines::Engine> engine_;
  std::function<void()> second_cancel_;
  Transaction transaction_;
  Recorder recorder_;
  BoundedMap<std::shared_ptr<Known>> ansi_texts_{text_cache_bytes};
  BoundedMap<std::shared_ptr<Known>> wide_texts_{text_cache_bytes};
};

}  // namespace costfence::gate
