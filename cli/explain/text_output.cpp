#include <fmt/core.h>

#include "cli/explain/output.h"
#include "cli/explain/plan_tree.h"
#include "cli/missing_indexes.h"
#include "gate/units.h"
#include "plan/figures.h"

namespace costfence::cli {
namespace {

std::string heading(const Terminal& terminal, std::string_view text) {
  return fmt::format("\n{}\n", terminal.paint(Style::strong, text));
}

std::string comparison(double cost, double limit, const policy::Settings& settings) {
  if (cost > limit) return gate::describe_excess(cost, settings);
  if (settings.engine == policy::Engine::bigquery) {
    return fmt::format("estimated scan {}, is within the limit {}",
                       gate::describe_cost(cost, settings), plan::format_bytes(limit));
  }
  return fmt::format("estimated cost {} is within the limit {}", plan::format_cost(cost, limit),
                     plan::format_cost(limit));
}

// A dry run has no plan, and does not say how its bytes divide among the tables.
std::string tables_read(const plan::Plan& plan, const Terminal& terminal) {
  std::string text = heading(terminal, "Tables");
  for (const plan::Node& node : plan.nodes) {
    if (!node.table) continue;
    text += fmt::format("  {}\n", printable(fmt::format("{}.{}.{}", node.table->database,
                                                        node.table->schema, node.table->name)));
  }
  return text;
}

std::string reason(const gate::Verdict& verdict, const policy::Settings& settings) {
  const double limit = settings.max_cost.value_or(policy::unlimited);
  if (verdict.decision == gate::Decision::unpriced) {
    return has_price(verdict, settings) ? "a part of it has no price." : "it has no price.";
  }
  std::string text =
      has_price(verdict, settings) ? comparison(verdict.cost, limit, settings) : "it has no price";
  if (verdict.refuses()) return text + '.';
  if (verdict.cost > limit) {
    text += ", but it only reads system catalogs";
  } else if (verdict.decision == gate::Decision::leash) {
    text += fmt::format(", but only if it finds its rows early; if not, it costs {}",
                        plan::format_cost(plan::cost_if_unlucky(*verdict.plan), limit));
  }
  if (verdict.unpriced) text += ". The policy lets what has no price run";
  const Seconds time = gate::time_limit(verdict.decision, settings);
  if (time > Seconds{0}) text += fmt::format(". It may run for {:g} s", time.count());
  return text + '.';
}

std::string verdict_line(const gate::Preview& preview, const Terminal& terminal) {
  const gate::Verdict& verdict = preview.verdict;
  const bool leash = verdict.decision == gate::Decision::leash;
  const std::string_view word = verdict.refuses() ? "REFUSE" : leash ? "LEASH" : "ALLOW";
  const Style style = verdict.refuses() ? Style::bad : leash ? Style::warning : Style::good;
  return terminal.paragraph(fmt::format("{}: ", word), reason(verdict, *preview.settings))
      .replace(0, word.size(), terminal.paint(style, word));
}

std::string findings(const std::vector<plan::Finding>& findings, const Terminal& terminal) {
  if (findings.empty()) return {};
  std::string text = heading(terminal, "Findings");
  std::size_t number = 0;
  for (const plan::Finding& finding : findings) {
    text += terminal.paragraph(
        fmt::format("{:>3}. ", ++number),
        fmt::format("{}, {} of the cost", plan::name_of(finding.kind), percent(finding.share)),
        Style::warning);
    text += terminal.paragraph("     Cause: ", finding.advice.cause + '.');
    text += terminal.paragraph("     Fix:   ", finding.advice.fix + '.');
  }
  return text;
}

std::string index_advice(const plan::Plan& plan, const Terminal& terminal) {
  const auto indexes = missing_indexes(plan);
  if (indexes.empty()) return {};
  std::string text = heading(terminal, "Missing indexes, for the operator");
  text += terminal.paragraph(
      "  ", "The optimizer's own suggestions. Compare them with the table's indexes first.",
      Style::faint);
  for (const plan::MissingIndex& index : indexes) {
    text += terminal.paragraph(
        "  -- ", fmt::format("Would save about {} of its statement's cost", percent(index.saving)));
    // Not wrapped: a line break inside a quoted name would change it.
    text += fmt::format("  {}\n", terminal.paint(Style::code, create_index(index)));
  }
  return text;
}

}  // namespace

std::string as_text(const gate::Preview& preview, const Terminal& terminal, bool whole_plan) {
  std::string text = verdict_line(preview, terminal);
  if (const auto& refusal = preview.explanation.refusal) {
    text += heading(terminal, fmt::format("The agent gets error {}", refusal->native));
    text += terminal.paragraph("  ", refusal->message);
  }
  text += findings(preview.explanation.guidance.findings, terminal);
  if (const auto& plan = preview.verdict.plan; plan && !plan->nodes.empty()) {
    if (plan->in_bytes) return text + tables_read(*plan, terminal);
    text += index_advice(*plan, terminal);
    text += heading(terminal, "Plan") + plan_tree(*plan, terminal, whole_plan);
  }
  return text;
}

}  // namespace costfence::cli
