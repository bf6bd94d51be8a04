#include "cli/explain/plan_tree.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "plan/figures.h"
#include "plan/wording.h"

namespace costfence::cli {
namespace {

constexpr std::size_t screenful = 40;       // operators
constexpr std::size_t deepest_indent = 24;  // levels
constexpr std::size_t longest_name = 512;   // bytes

// The costliest operators and those above them, until they fill the screen.
std::vector<bool> worth_showing(const plan::Plan& plan, bool whole) {
  std::vector<bool> shown(plan.nodes.size(), whole || plan.nodes.size() <= screenful);
  std::vector<std::size_t> order(plan.nodes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](std::size_t i) { return plan.nodes[i].full_cost; });
  std::size_t count = 0;
  for (const std::size_t costly : order) {
    if (count >= screenful || (count > 0 && plan.nodes[costly].full_cost < plan.cost / 200)) break;
    for (std::optional i = costly; i && !shown[*i]; i = plan.nodes[*i].parent) {
      shown[*i] = true;
      ++count;
    }
  }
  // Folding a lone operator would save no line.
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    const auto& children = plan.nodes[i].children;
    const auto is_hidden = [&](std::size_t child) { return !shown[child]; };
    if (!shown[i] || std::ranges::count_if(children, is_hidden) != 1) continue;
    const std::size_t child = *std::ranges::find_if(children, is_hidden);
    shown[child] = plan.nodes[child].children.empty();
  }
  return shown;
}

std::string bar(double share, std::size_t cells) {
  constexpr std::array eighths{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto length = static_cast<std::size_t>(std::lround(share * 8 * static_cast<double>(cells)));
  std::string text;
  for (std::size_t i = 0; i < length / 8; ++i) text += "█";
  return fmt::format("{}{}{:{}}", text, eighths.at(length % 8), "", cells - (length + 7) / 8);
}

// "17.1M"
std::string count_of(double rows) {
  const std::string text = plan::format_rows(rows);
  return text.substr(0, text.rfind(' '));
}

class Tree {
 public:
  Tree(const plan::Plan& plan, const Terminal& terminal, bool whole)
      : plan_(plan),
        terminal_(terminal),
        words_(longest_name, plan.folds_case),
        shown_(worth_showing(plan, whole)),
        sizes_(plan.nodes.size(), 1),
        bar_cells_(terminal.width() < 100 ? 5 : 10) {
    for (std::size_t i = plan.nodes.size(); i-- > 0;) {
      if (const auto parent = plan.nodes[i].parent) sizes_[*parent] += sizes_[i];
    }
  }

  std::string draw() && {
    const std::string titles = figures("Share", "Cost", "Rows");
    text_ = terminal_.paint(
        Style::faint,
        fit(fmt::format("  {:{}}{}Operator", "", bar_cells_, titles), terminal_.width()));
    text_ += '\n';
    room_ = terminal_.width() - std::min(terminal_.width(), 2 + bar_cells_ + titles.size());

    std::vector<std::size_t> roots;
    for (std::size_t i = 0; i < plan_.nodes.size(); i += sizes_[i]) roots.push_back(i);
    Fold statements;
    for (std::size_t number = 0; number < roots.size(); ++number) {
      const std::size_t root = roots[number];
      if (!shown_[root]) {
        statements.count += 1;
        statements.cost += plan_.nodes[root].subtree_cost;
        continue;
      }
      if (roots.size() > 1) {
        const std::string title = fmt::format("  Query {} of {}: cost {}", number + 1, roots.size(),
                                              plan::format_cost(plan_.nodes[root].subtree_cost));
        text_ += terminal_.paint(Style::strong, fit(title, terminal_.width())) + '\n';
      }
      draw_statement(root);
    }
    if (statements.count > 0) {
      draw_fold(statements, "", statements.count == 1 ? "query" : "queries");
    }
    if (std::ranges::count(shown_, false) > 0) {
      text_ += terminal_.paragraph(
          "  ", fmt::format("--all shows all {} operators.", plan_.nodes.size()), Style::faint);
    }
    return std::move(text_);
  }

 private:
  struct Fold {
    std::size_t count = 0;
    double cost = 0;
  };
  struct Step {
    std::optional<std::size_t> node;  // else `fold`
    Fold fold;
    std::size_t depth = 0;
    bool last = true;  // among its siblings
  };

  static std::string figures(std::string_view share, std::string_view cost, std::string_view rows) {
    return fmt::format(" {:>5} {:>8} {:>6}  ", share, cost, rows);
  }

  void draw_statement(std::size_t root) {
    std::vector<bool> ended;  // for each level down to this line: no sibling follows
    for (std::vector<Step> steps{{root}}; !steps.empty();) {
      const Step step = steps.back();
      steps.pop_back();
      ended.resize(step.depth);
      if (step.depth > 0) ended.back() = step.last;
      if (!step.node) {
        draw_fold(step.fold, branches(ended), "operators");
        continue;
      }
      const plan::Node& node = plan_.nodes[*step.node];
      draw_line(node.own_cost, count_of(node.rows * node.executions), branches(ended),
                printable(node.name), details(node));

      std::vector<Step> below;
      Fold fold;
      for (const std::size_t child : node.children) {
        if (shown_[child]) {
          below.push_back({child, {}, step.depth + 1, false});
        } else {
          fold.count += sizes_[child];
          fold.cost += plan_.nodes[child].subtree_cost;
        }
      }
      if (fold.count > 0) below.push_back({std::nullopt, fold, step.depth + 1});
      if (!below.empty()) below.back().last = true;
      steps.insert(steps.end(), below.rbegin(), below.rend());
    }
  }

  // Where the tree is too deep for the line, it stops moving right and gives the level instead.
  std::string branches(const std::vector<bool>& ended) const {
    const std::size_t most = std::clamp<std::size_t>(room_ / 5, 3, deepest_indent);
    const bool deep = ended.size() > most;
    std::string text;
    for (std::size_t level = 0; level + 1 < (deep ? most - 1 : ended.size()); ++level) {
      text += ended[level] ? "  " : "│ ";
    }
    if (deep) text += fmt::format("{:>2} ", ended.size());
    if (!ended.empty()) text += ended.back() ? "└ " : "├ ";
    return text;
  }

  std::string details(const plan::Node& node) const {
    std::string text;
    if (node.table) text += ' ' + words_.table(*node.table);
    if (node.rows_read > 2 * node.rows && node.full_cost <= node.own_cost) {
      text += fmt::format(", reads {}", count_of(node.rows_read * node.executions));
    }
    if (node.executions >= 2) text += fmt::format(", {} times", count_of(node.executions));
    if (!node.index.empty()) text += fmt::format(" ({})", words_.name(node.index));
    return text;
  }

  void draw_fold(const Fold& fold, const std::string& branches, std::string_view what) {
    draw_line(fold.cost, "", branches, "", fmt::format("{} more {}", fold.count, what));
  }

  void draw_line(double cost, std::string_view rows, const std::string& branches,
                 const std::string& name, const std::string& details) {
    const double share = plan_.cost > 0 ? std::clamp(cost / plan_.cost, 0.0, 1.0) : 0;
    const Style heat = share >= 0.5 ? Style::bad : share >= 0.1 ? Style::warning : Style::plain;
    text_ += "  " + terminal_.paint(heat, bar(share, bar_cells_));
    // Below this a cost takes more digits than it deserves.
    const bool tiny = cost > 0 && cost < 0.001;
    text_ +=
        terminal_.paint(share < 0.01 ? Style::faint : Style::plain,
                        figures(percent(share), tiny ? "<0.001" : plan::format_cost(cost), rows));
    std::size_t room = room_;
    const auto append = [&](Style style, const std::string& part) {
      const std::string shown = fit(part, room);
      room = shown == part ? room - columns_of(shown) : 0;
      text_ += terminal_.paint(style, shown);
    };
    append(Style::faint, branches);
    append(heat, name);
    append(name.empty() ? Style::faint : Style::code, details);
    text_ += '\n';
  }

  const plan::Plan& plan_;
  const Terminal& terminal_;
  const plan::Wording words_;
  const std::vector<bool> shown_;
  std::vector<std::size_t> sizes_;  // of each operator's subtree
  const std::size_t bar_cells_;
  std::size_t room_ = 0;  // columns to the right of the figures
  std::string text_;
};

}  // namespace

std::string plan_tree(const plan::Plan& plan, const Terminal& terminal, bool whole) {
  return Tree(plan, terminal, whole).draw();
}

std::string percent(double share) {
  return share > 0 && share < 0.01 ? "<1%" : fmt::format("{:.0f}%", share * 100);
}

}  // namespace costfence::cli
