#include <fmt/core.h>

#include <algorithm>

#include "cli/calibrate/output.h"
#include "cli/terminal.h"
#include "plan/figures.h"

namespace costfence::cli::calibration {
namespace {

std::string duration(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", seconds * 1000);
  if (seconds < 120) return fmt::format("{:.3g} s", seconds);
  if (seconds < 7200) return fmt::format("{:.3g} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

template <class Number>
std::string share(Number part, Number whole) {
  const double percent =
      whole > 0 ? 100.0 * static_cast<double>(part) / static_cast<double>(whole) : 0;
  return fmt::format("{:.3g}%", percent);
}

std::string band_table(const Terminal& terminal, const Evidence& evidence, double max_seconds) {
  const auto row = [](auto... cells) {
    return fmt::format("  {:>10}{:>12}{:>12}{:>12}{:>14}", cells...);
  };
  std::string text = terminal.paint(
      Style::faint, row(evidence.in_bytes ? "Scan up to" : "Cost up to", "Statements", "Median",
                        "Slowest", fmt::format("Over {} s", max_seconds)));
  for (const auto& [cost, band] : evidence.bands) {
    text += '\n' + row(evidence.in_bytes ? plan::format_bytes(cost) : fmt::format("{:g}", cost),
                       band.count, duration(band.median()), duration(band.slowest),
                       share(band.slow, band.count));
  }
  return text + "\n\n";
}

std::string examples(const Terminal& terminal, std::string_view title, const Runs& runs,
                     std::uint64_t out_of, double limit, bool in_bytes) {
  std::string text = fmt::format("  {}: {} of {}{}\n", title, runs.count, out_of,
                                 runs.count > runs.examples.size() ? ", such as" : "");
  for (const Example& example : runs.examples) {
    const std::string cost =
        in_bytes ? fmt::format("scan {:<11}", plan::format_bytes(example.cost))
                 : fmt::format("cost {:<9}", plan::format_cost(example.cost, limit));
    const std::string line =
        fmt::format("    {}{:>9}  {}", cost, duration(example.seconds),
                    printable(example.sql.empty() ? example.fingerprint : example.sql));
    text += fit(line, terminal.width()) + '\n';
  }
  return text;
}

std::string effects(const Terminal& terminal, const Advice& advice, double limit,
                    const CalibrationTarget& target) {
  const Evidence& evidence = *advice.evidence;
  const std::uint64_t priced = evidence.priced;
  std::string text = fmt::format(
      "  {}, {}\n",
      terminal.paint(Style::good, fmt::format("Recommended {}: {}", evidence.limit_key(),
                                              as_limit(limit, evidence))),
      target.pass ? fmt::format("to pass {}% of statements", *target.pass)
                  : fmt::format("to refuse what takes over {} s", target.max_seconds));
  text += terminal.paragraph(
      "  ", fmt::format("It would have refused {} of {} statements ({}) and saved {} of {} of "
                        "database time ({}).",
                        advice.refused, priced, share(advice.refused, priced),
                        duration(advice.seconds_saved()), duration(advice.seconds_in_all()),
                        share(advice.seconds_saved(), advice.seconds_in_all())));
  if (evidence.in_bytes) {
    text +=
        terminal.paragraph("  ", fmt::format("It would have saved about {} of {} ({}).",
                                             plan::format_dollars(advice.dollars_saved),
                                             plan::format_dollars(advice.dollars_in_all),
                                             share(advice.dollars_saved, advice.dollars_in_all)));
  }
  text += examples(terminal, "Fast statements it would refuse", advice.fast_refused,
                   advice.fast_refused.count + advice.fast_passed.count, limit, evidence.in_bytes);
  return text + examples(terminal, "Slow statements it would miss", advice.slow_missed,
                         advice.slow_missed.count + advice.slow_refused.count, limit,
                         evidence.in_bytes);
}

}  // namespace

std::string as_text(std::span<const Advice> advice, const CalibrationTarget& target) {
  const Terminal terminal;
  if (advice.empty()) {
    return terminal.paragraph("",
                              "Too little data: the log has no statements. Set `audit:` and "
                              "`mode: observe` in the policy, and let it run.");
  }
  std::string text;
  for (const Advice& one : advice) {
    const Evidence& evidence = *one.evidence;
    text += fmt::format("{}{}: {} logged, {} with a cost, {} with a time too\n\n",
                        text.empty() ? "" : "\n",
                        terminal.paint(Style::strong, printable(evidence.dsn)), evidence.statements,
                        evidence.priced, evidence.timed);
    if (!evidence.bands.empty()) text += band_table(terminal, evidence, target.max_seconds);
    if (one.max_cost) text += effects(terminal, one, *one.max_cost, target);
    for (const std::string& note : one.notes) {
      text += one.max_cost ? terminal.paragraph("  Note: ", note)
                           : terminal.paragraph("  ", note, Style::warning);
    }
  }
  const std::string policy = as_policy(advice, target);
  if (policy.empty()) return text;
  return fmt::format("{}\n# Merge into the policy file:\n{}", text, policy);
}

}  // namespace costfence::cli::calibration
