// Reaches the verdict on a statement, asking the server as seldom as is safe.
#pragma once

#include <memory>
#include <string>

#include "engines/engine.h"
#include "gate/run.h"
#include "gate/verdict.h"
#include "gate/verdict_cache.h"
#include "sql/value.h"

namespace costfence::gate {

// A text that a connection has seen, and the last quote for it.
struct Known {
  std::shared_ptr<const engines::Reading> reading;
  std::shared_ptr<const policy::Settings> settings;  // under which it was read

  audit::Fields described;  // for the audit log, once that has needed it

  std::shared_ptr<const std::string> context;
  std::weak_ptr<const Quote> quote;  // the shared cache owns it, and so bounds its values and plan
};

// Lives for one execution. Throws as engines::Engine::price() does.
class Judge {
 public:
  Judge(engines::Engine& engine, const policy::Settings& settings, Check& check, bool keep_plan)
      : engine_(engine), settings_(settings), check_(check), keep_plan_(keep_plan) {}

  Verdict judge(Known& known, const sql::Parameters& parameters);

  // What will run: the known reading, unless the SQL lay in the parameters.
  const std::shared_ptr<const engines::Reading>& reading() const { return reading_; }

 private:
  QuotePtr quote_set(Known& known, const sql::Parameters& parameters, std::size_t set);
  std::shared_ptr<Quote> price(const engines::Reading& reading, const sql::Values& values,
                               std::size_t bound);
  bool holds_for_all_values(const engines::Reading& reading, const Quote& quote, Seconds patience);
  Verdict judge_array(Known& known, const sql::Parameters& parameters);

  engines::Engine& engine_;
  const policy::Settings& settings_;
  Check& check_;
  bool keep_plan_;
  std::shared_ptr<const engines::Reading> reading_;
};

}  // namespace costfence::gate
