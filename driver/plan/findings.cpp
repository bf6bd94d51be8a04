#include "plan/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "plan/analysis.h"
#include "plan/byte_rules.h"
#include "plan/completion.h"
#include "plan/figures.h"

namespace costfence::plan {
namespace {

constexpr double least_share_shown = 0.02;

// The fix is left empty unless the join itself is at fault.
std::optional<Advice> lucky_join(const Analysis& analysis, std::size_t i, double unlucky) {
  const Node& join = analysis[i];
  if (join.kind != Kind::join || join.children.size() < 2) return std::nullopt;
  const auto left = analysis.main_table(join.children[0]);
  const auto right = analysis.main_table(join.children[1]);
  if (!left || !right) return std::nullopt;
  const double product = analysis[join.children[0]].rows * analysis[join.children[1]].rows;
  const bool pairs = join.loops && !join.correlated;
  const auto fault = std::ranges::find_if(analysis.findings, [](const Finding& finding) {
    return finding.kind == FindingKind::cross_join || finding.kind == FindingKind::or_join;
  });
  return Advice{
      fmt::format("it is cheap only if the join of {} and {} finds matches early; if it does not, "
                  "it {} {}",
                  analysis.words.table(*analysis[*left].table),
                  analysis.words.table(*analysis[*right].table),
                  pairs ? fmt::format("tests {} at a cost of", format_rows(product)) : "costs",
                  format_cost(unlucky)),
      pairs && fault != analysis.findings.end() ? fault->advice.fix : ""};
}

void examine_luck(Analysis& analysis, double limit) {
  const double unlucky = cost_if_unlucky(analysis.plan);
  if (unlucky < 2 * analysis.plan.cost && (unlucky <= limit || analysis.plan.cost > limit)) return;
  const auto hidden = [&](std::size_t i) { return analysis[i].full_cost - analysis[i].own_cost; };
  const auto reads = lucky_reads(analysis.plan);
  if (reads.empty()) return;
  const std::size_t i = *std::ranges::max_element(reads, {}, hidden);
  const Node& node = analysis[i];
  const auto source = analysis.main_table(i);
  const Table table = source ? *analysis[*source].table : Table{};
  const auto conditions = conditions_of(node.filter);
  const auto own =
      std::ranges::find(conditions, table, [](const Condition& each) { return each.column.table; });
  const std::string column = own != conditions.end() ? own->column.name : "";
  const double rows = std::max(node.table_rows, node.rows_read);
  const std::string unsized = node.kind == Kind::scan ? "the whole table" : "many rows";
  Advice advice =
      lucky_join(analysis, i, unlucky)
          .value_or(Advice{fmt::format(
              "it is cheap only if matching rows turn up early in {}{}; if they do not, it "
              "reads {} at a cost of {}",
              source ? analysis.words.table(table) : "its input",
              column.empty() ? "" : fmt::format(" ({})", analysis.words.name(column)),
              node.rows_read_unknown ? unsized : format_rows(rows), format_cost(unlucky))});
  if (advice.fix.empty())
    advice.fix = analysis.words.narrow(source ? analysis.facts(table, unlucky) : nullptr);
  analysis.add({FindingKind::lucky_top, table, column, rows, 0, std::move(advice)},
               analysis.plan.cost * hidden(i) / unlucky);
}

void apply_rules(Analysis& analysis) {
  for (std::size_t i = 0; i < analysis.plan.nodes.size(); ++i) {
    examine_subquery(analysis, i);
    const Kind kind = analysis[i].kind;
    if (kind == Kind::join) examine_join(analysis, i);
    if (kind == Kind::sort) examine_sort(analysis, i);
    if (kind == Kind::write) examine_write(analysis, i);
    if (kind == Kind::scan || kind == Kind::seek || kind == Kind::lookup) examine_read(analysis, i);
  }
}

Guidance guide_with(Analysis analysis, double limit) {
  const Plan& plan = analysis.plan;
  if (plan.nodes.empty())
    return {{}, {"the plan shows no operators", "send the statements one at a time"}};
  apply_rules(analysis);
  examine_luck(analysis, limit);

  auto& findings = analysis.findings;
  const bool only_if_unlucky = plan.cost <= limit && cost_if_unlucky(plan) > limit;
  const auto rank = [&](const Finding& finding) {
    const bool lucky = finding.kind == FindingKind::lucky_top;
    return std::tuple(lucky != only_if_unlucky, -std::round(finding.share * 1000), finding.kind,
                      finding.advice.fix.starts_with("no index"));
  };
  std::stable_sort(findings.begin(), findings.end(),
                   [&](const Finding& a, const Finding& b) { return rank(a) < rank(b); });
  std::erase_if(findings, [](const Finding& finding) { return finding.share < least_share_shown; });

  std::size_t worst = 0;
  const auto unexplained = [&](std::size_t i) {
    return analysis.is_covered(i) ? 0 : analysis.burden(i);
  };
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    if (std::pair(unexplained(i), analysis[i].own_cost) >
        std::pair(unexplained(worst), analysis[worst].own_cost))
      worst = i;
  }
  const bool explained =
      !findings.empty() &&
      (only_if_unlucky || findings.front().share * plan.cost >= unexplained(worst));
  Advice advice = explained ? findings.front().advice : describe_operator(analysis, worst);
  return {std::move(findings), std::move(advice)};
}

}  // namespace

std::string_view name_of(FindingKind kind) {
  constexpr std::array names{
      "cross_join",         "or_join",          "repeated_subquery", "implicit_conversion",
      "function_on_column", "leading_wildcard", "mass_write",        "no_partition_filter",
      "unindexed_filter",   "unfiltered_scan",  "large_sort",        "wide_select",
      "lucky_top"};
  return names.at(static_cast<std::size_t>(kind));
}

Guidance guide(const Plan& plan, double limit, const FactSource& facts,
               std::size_t max_advice_bytes) {
  constexpr std::size_t longest_name = 512;  // 128 characters
  const auto completed = plan.in_bytes ? std::nullopt : complete(plan, facts);
  const auto with_names_of = [&](std::size_t bytes) {
    if (plan.in_bytes) return guide_by_bytes(plan, facts, bytes);
    return guide_with(completed ? Analysis(completed->plan, completed->facts, bytes)
                                : Analysis(plan, facts, bytes),
                      limit);
  };
  Guidance guidance = with_names_of(longest_name);
  for (const std::size_t name_bytes : {48, 28, 16, 10}) {
    if (guidance.advice.cause.size() + guidance.advice.fix.size() <= max_advice_bytes) break;
    guidance.advice = with_names_of(name_bytes).advice;
  }
  return guidance;
}

}  // namespace costfence::plan
