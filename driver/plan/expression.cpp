#include "plan/expression.h"

#include <algorithm>

namespace costfence::plan {
namespace {

using Kind = Term::Kind;

std::optional<std::size_t> first_column(const Expression& terms, std::size_t operand) {
  for (std::size_t i = operand; i < terms[operand].end; ++i) {
    if (terms[i].kind == Kind::column) return i;
  }
  return std::nullopt;
}

std::size_t without(const Expression& terms, std::size_t i, bool casts_too) {
  while ((terms[i].kind == Kind::conversion || (casts_too && terms[i].kind == Kind::cast)) &&
         i + 1 < terms[i].end) {
    ++i;
  }
  return i;
}

std::optional<Condition::Wrapper> wrapper_of(const Expression& terms, std::size_t operand) {
  if (terms[operand].kind == Kind::column) return std::nullopt;
  std::size_t i = without(terms, operand, false);
  if (terms[i].kind == Kind::column) i = operand;
  Condition::Wrapper wrapper{terms[i].kind, terms[i].text, {}, false};
  for (std::size_t next = i + 1; next < terms[i].end; next = terms[next].end) {
    const Term& argument = terms[without(terms, next, false)];
    const Term& value = terms[without(terms, next, true)];
    wrapper.innermost |= argument.kind == Kind::column;
    if (value.kind == Kind::constant) {
      wrapper.arguments.push_back(value.text);
    } else {
      ++wrapper.variables;
    }
  }
  return wrapper;
}

std::string mirrored(std::string comparison) {
  if (comparison == "<>") return comparison;
  if (comparison.starts_with('<') || comparison.starts_with('>')) {
    comparison[0] = comparison[0] == '<' ? '>' : '<';
  }
  return comparison;
}

void read_comparison(const Expression& terms, std::size_t at, std::vector<Condition>& found) {
  const std::size_t left = at + 1;
  if (left >= terms[at].end) return;
  const std::size_t right = terms[left].end;
  const auto add = [&](std::size_t side, std::size_t opposite, std::string comparison) {
    const auto column = side < terms[at].end ? first_column(terms, side) : std::nullopt;
    if (!column) return;
    Condition condition{terms[*column].column, wrapper_of(terms, side), std::move(comparison)};
    if (opposite < terms[at].end) {
      const Term& value = terms[without(terms, opposite, true)];
      if (value.kind == Kind::constant) condition.constant = value.text;
      if (value.kind == Kind::other) condition.parameter = value.text;
      if (const auto other = first_column(terms, opposite)) {
        condition.other_column = terms[*other].column;
      } else if (value.kind == Kind::arithmetic && terms[at].text.ends_with("LIKE")) {
        // '%' + @name + '%' starts as its first constant does.
        std::size_t first = opposite;
        while (first + 1 < terms[first].end) ++first;
        if (terms[first].kind == Kind::constant) condition.constant = terms[first].text;
      }
    }
    found.push_back(std::move(condition));
  };
  add(left, right, terms[at].text);
  add(right, left, mirrored(terms[at].text));
}

// What each branch of an OR asks for is no alternative: a = 1 OR a = 2 is a list, which an index
// serves.
void read_alternatives(const Expression& terms, std::size_t at, std::vector<Condition>& found) {
  std::vector<std::vector<Condition>> branches;
  for (std::size_t branch = at + 1; branch < terms[at].end;) {
    if (terms[branch].kind == Kind::any) {
      ++branch;
      continue;
    }
    auto& conditions = branches.emplace_back();
    for (std::size_t i = branch; i < terms[branch].end;) {
      if (terms[i].kind == Kind::comparison) read_comparison(terms, i, conditions);
      i = terms[i].kind == Kind::all || terms[i].kind == Kind::any ? i + 1 : terms[i].end;
    }
    // The last branch may have been cut short.
    if (conditions.empty() && terms.size() >= max_terms) branches.pop_back();
    branch = terms[branch].end;
  }
  for (const auto& branch : branches) {
    for (Condition condition : branch) {
      const auto is_like = [&](const Condition& other) {
        return other.column == condition.column && other.other_column == condition.other_column;
      };
      condition.under_or = branches.size() > 1;
      condition.alternative = std::ranges::any_of(
          branches, [&](const auto& other) { return std::ranges::none_of(other, is_like); });
      found.push_back(std::move(condition));
    }
  }
}

}  // namespace

bool Condition::has_leading_wildcard() const {
  return comparison.ends_with("LIKE") && !comparison.starts_with("NOT") && constant &&
         (constant->starts_with('%') || constant->starts_with('_'));
}

std::vector<Condition> conditions_of(const Expression& expression) {
  std::vector<Condition> found;
  for (std::size_t i = 0; i < expression.size();) {
    const Term& term = expression[i];
    if (term.kind == Kind::comparison) read_comparison(expression, i, found);
    if (term.kind == Kind::any) read_alternatives(expression, i, found);
    i = term.kind == Kind::all ? i + 1 : term.end;
  }
  return found;
}

}  // namespace costfence::plan
