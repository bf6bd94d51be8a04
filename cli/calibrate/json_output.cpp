#include <cmath>

#include "cli/calibrate/output.h"
#include "cli/json.h"

namespace costfence::cli::calibration {
namespace {

Json describe(const Runs& runs) {
  Json examples = Json::array();
  for (const Example& example : runs.examples) {
    examples.push_back({{"fingerprint", example.fingerprint},
                        {"sql", example.sql},
                        {"cost", example.cost},
                        {"seconds", example.seconds}});
  }
  return {{"count", runs.count}, {"seconds", runs.seconds}, {"examples", examples}};
}

Json describe(const Advice& advice) {
  const Evidence& evidence = *advice.evidence;
  Json bands = Json::array();
  for (const auto& [cost, band] : evidence.bands) {
    bands.push_back({{"up_to_cost", cost},
                     {"statements", band.count},
                     {"median_seconds", band.median()},
                     {"slowest_seconds", band.slowest},
                     {"slow", band.slow}});
  }
  const auto if_advised = [&](const Json& value) { return advice.max_cost ? value : Json(); };
  const double limit = advice.max_cost.value_or(0);
  Json described{{evidence.limit_key(),
                  if_advised(evidence.in_bytes ? Json(as_limit(limit, evidence)) : Json(limit))},
                 {"notes", advice.notes},
                 {"statements", evidence.statements},
                 {"priced", evidence.priced},
                 {"timed", evidence.timed},
                 {"refused", if_advised(advice.refused)},
                 {"seconds_saved", if_advised(advice.seconds_saved())},
                 {"fast_refused", if_advised(describe(advice.fast_refused))},
                 {"slow_missed", if_advised(describe(advice.slow_missed))},
                 {"bands", bands}};
  if (evidence.in_bytes) {
    described["max_scan_bytes"] = if_advised(std::floor(limit));
    described["dollars_saved"] = if_advised(advice.dollars_saved);
  }
  return described;
}

}  // namespace

std::string as_json(std::span<const Advice> advice, const CalibrationTarget& target,
                    std::uint64_t skipped_lines) {
  Json dsns = Json::object();
  for (const Advice& one : advice) dsns[one.evidence->dsn] = describe(one);
  const Json document{{"max_seconds", target.max_seconds},
                      {"pass", or_null(target.pass)},
                      {"skipped_lines", skipped_lines},
                      {"dsns", dsns},
                      {"yaml", as_policy(advice, target)}};
  return json_text(document) + '\n';
}

}  // namespace costfence::cli::calibration
