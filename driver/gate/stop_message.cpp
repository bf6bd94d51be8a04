#include "gate/stop_message.h"

#include <fmt/core.h>

#include "gate/refusal.h"

namespace costfence::gate {
namespace {

plan::Advice why_slow(const Verdict& verdict, const plan::FactSource& facts, std::size_t room) {
  if (verdict.metadata && verdict.decision == Decision::leash) {
    return {"reading the catalog took too long", "ask about one schema or table at a time"};
  }
  if (verdict.decision == Decision::leash) {
    return plan::guide(*verdict.plan, verdict.cost, facts, room).advice;
  }
  return {"it did more work than estimated, or it waited, as for a lock",
          "if it was blocked, try again later; else filter on an indexed column, which changes the "
          "answer"};
}

}  // namespace

sql::Diagnostic cap_message(const Run& run) {
  const auto [cap, unit] = run.meter.cap_met();
  const bool writes = run.reading && run.reading->writes;
  return refusal(
      Code::over_cap,
      fmt::format("Cut short: the statement ran, but its result is over the cap of {} {}, so what "
                  "you have of it is incomplete{}{}",
                  cap, unit,
                  run.has_one_result()
                      ? ""
                      : ". Any later statements ran too, and their results were discarded",
                  writes ? ". Any writes were made in full: do not send them again" : ""),
      {"more was selected than may be returned at once",
       fmt::format("aggregate (COUNT, SUM, GROUP BY) or filter in SQL{}",
                   unit == "rows" ? "" : ", or select fewer or shorter columns")});
}

sql::Diagnostic stop_message(const Run& run, const engines::Reading& reading, bool transaction_lost,
                             const plan::FactSource& facts) {
  std::string headline = fmt::format(
      "Stopped: the statement did start, and ran past the limit of {:g} s", run.limit.count());
  if (transaction_lost) headline += fmt::format(". {}", transaction_lost_notice);
  // A COMMIT in the batch may have been reached.
  if (reading.writes || !reading.transaction_steps.empty()) {
    headline += ". It may have changed data: check before retrying";
  }
  return refusal(Code::stopped, headline, why_slow(run.verdict, facts, room_for_advice(headline)));
}

}  // namespace costfence::gate
