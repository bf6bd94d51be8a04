#include "plan/rewrites.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "support/text.h"

namespace costfence::plan {
namespace {

namespace chrono = std::chrono;
using Wrapper = Condition::Wrapper;

enum class Unit { year, month, day };

struct Period {
  chrono::year_month_day start;
  Unit unit;

  chrono::year_month_day end() const {
    if (unit == Unit::day) return chrono::sys_days(start) + chrono::days(1);
    return start + chrono::months(unit == Unit::year ? 12 : 1);
  }
};

bool is_named(const Wrapper& wrapper, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, wrapper.name) != names.end();
}

bool has_argument(const Wrapper& wrapper, std::string_view word) {
  return !wrapper.arguments.empty() && same_letters(wrapper.arguments.front(), word);
}

bool extracts(const Wrapper& wrapper, std::string_view part) {
  return wrapper.name == part ||
         (is_named(wrapper, {"EXTRACT", "DATE_PART"}) && has_argument(wrapper, part));
}

// From 2026, 2026-03, 202603, 2026-03-09, 20260309, or a day's midnight.
std::optional<Period> period_in(std::string_view text) {
  std::string digits(text.substr(0, text.find_first_of(" T")));
  const std::string_view time = text.substr(digits.size());
  std::erase_if(digits, [](char c) { return c == '-' || c == '/'; });
  if (!std::ranges::all_of(digits, is_digit) ||
      (digits.size() != 4 && digits.size() != 6 && digits.size() != 8) ||
      time.substr(0, time.find_first_of("+-")).find_first_of("123456789") !=
          std::string_view::npos) {
    return std::nullopt;
  }
  const auto part = [&](std::size_t at) {
    return at < digits.size() ? static_cast<unsigned>(std::stoi(digits.substr(at, 2))) : 1U;
  };
  const Period period{
      chrono::year(std::stoi(digits.substr(0, 4))) / chrono::month(part(4)) / chrono::day(part(6)),
      static_cast<Unit>(digits.size() / 2 - 2)};
  const bool valid = period.start.ok() && period.start.year() > chrono::year(0) &&
                     period.end().year() <= chrono::year(9999);
  return valid ? std::optional(period) : std::nullopt;
}

// "YYYY-MM" for 2026-03: the format that period_in() takes the text to have.
std::string pattern_of(std::string text) {
  std::string_view letters = "YYYYMMDD";
  for (char& c : text) {
    if (!is_digit(c) || letters.empty()) continue;
    c = letters.front();
    letters.remove_prefix(1);
  }
  return text;
}

// The stretch of time for which the wrapped column equals the constant.
std::optional<Period> period_of(const Condition& condition, const std::vector<Condition>& beside) {
  const Wrapper& wrapper = *condition.wrapper;
  auto period = period_in(*condition.constant);
  if (!period) return std::nullopt;
  if (extracts(wrapper, "YEAR") && period->unit == Unit::year) {
    const auto month = std::ranges::find_if(beside, [&](const Condition& other) {
      return other.column == condition.column && other.wrapper &&
             extracts(*other.wrapper, "MONTH") && other.comparison == "=" && other.constant;
    });
    const bool one_month = month != beside.end() && !month->under_or && !condition.under_or &&
                           condition.comparison == "=" &&
                           std::ranges::count(beside, condition.column, &Condition::column) == 2;
    return one_month ? period_in(fmt::format("{}{:0>2}", *condition.constant, *month->constant))
                     : period;
  }
  if (is_named(wrapper, {"DATE_TRUNC", "DATETRUNC"})) {
    if (has_argument(wrapper, "year") && period->start.month() == chrono::January &&
        period->start.day() == chrono::day(1)) {
      return Period{period->start, Unit::year};
    }
    if (has_argument(wrapper, "month") && period->start.day() == chrono::day(1)) {
      return Period{period->start, Unit::month};
    }
    return has_argument(wrapper, "day") && period->unit == Unit::day ? period : std::nullopt;
  }
  const bool to_date =
      wrapper.name == "DATE" || (wrapper.kind == Term::Kind::cast && wrapper.name == "date");
  const bool formats = is_named(wrapper, {"TO_CHAR", "FORMAT"}) && !wrapper.arguments.empty() &&
                       upper(wrapper.arguments.front()) == pattern_of(*condition.constant);
  // CONVERT(varchar(10), day, 120), told from any other text by its dashes.
  const bool to_text = wrapper.kind == Term::Kind::cast &&
                       wrapper.name.find("char") != std::string::npos &&
                       condition.comparison == "=" &&
                       (pattern_of(*condition.constant) == "YYYY-MM" ||
                        pattern_of(*condition.constant) == "YYYY-MM-DD");
  return (to_date && period->unit == Unit::day) || formats || to_text ? period : std::nullopt;
}

std::optional<std::string> range_form(const Period& period, std::string_view comparison,
                                      const std::string& name) {
  // Without dashes, a date reads the same in every language.
  const auto bound = [&](std::string_view sign, chrono::year_month_day day) {
    return fmt::format("{} {} '{:04}{:02}{:02}'", name, sign, static_cast<int>(day.year()),
                       static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()));
  };
  if (comparison == "=")
    return fmt::format("{} AND {}", bound(">=", period.start), bound("<", period.end()));
  if (comparison == ">=" || comparison == "<") return bound(comparison, period.start);
  if (comparison == ">") return bound(">=", period.end());
  if (comparison == "<=") return bound("<", period.end());
  return std::nullopt;
}

// A refusal is ASCII, and short.
bool can_be_shown(std::string_view constant) {
  constexpr std::size_t longest = 40;
  return constant.size() <= longest &&
         std::ranges::all_of(constant, [](char c) { return c >= ' ' && c <= '~'; });
}

// Whether two spellings are one value depends on the column's type and collation.
bool may_be_equal(std::string_view a, std::string_view b) {
  const auto number = parse_number(a);
  const auto period = period_in(a);
  const auto other_period = period_in(b);
  return same_letters(trim(a), trim(b)) || (number && number == parse_number(b)) ||
         (period && other_period && period->start == other_period->start);
}

bool is_whole_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && std::ranges::all_of(text, is_digit) && (text[0] != '0' || text == "0");
}

// Whether the text is a whole number or a UUID, spelled the one way that a cast to text spells it.
bool is_printed_key(std::string_view text) {
  constexpr std::size_t uuid_bytes = 36;
  return is_whole_number(text) ||
         (text.size() == uuid_bytes && std::ranges::count(text, '-') == 4 &&
          text.find_first_not_of("0123456789abcdef-") == std::string_view::npos);
}

// id = 5.0 makes the server turn each id into a fraction. id = 5 does not.
std::optional<std::string> whole_number_form(const Condition& condition, const std::string& name) {
  constexpr std::size_t exact_digits = 15;  // of a double
  const std::string& constant = *condition.constant;
  const std::string whole = constant.substr(0, constant.find('.'));
  if (!is_named(*condition.wrapper, {"numeric", "double precision"}) || !is_whole_number(whole) ||
      whole.size() > exact_digits ||
      condition.comparison.find_first_not_of("<=>") != std::string::npos ||
      constant.find_first_not_of('0', whole.size() + 1) != std::string::npos) {
    return std::nullopt;
  }
  return fmt::format("{} {} {}", name, condition.comparison, whole);
}

std::optional<std::string> single_form(const Condition& condition, const std::string& name,
                                       const std::vector<Condition>& beside) {
  if (!condition.wrapper || !condition.wrapper->innermost || condition.wrapper->variables > 1 ||
      !condition.constant)
    return std::nullopt;
  if (condition.wrapper->kind == Term::Kind::conversion) return whole_number_form(condition, name);
  if (const auto period = period_of(condition, beside))
    return range_form(*period, condition.comparison, name);

  const Wrapper& wrapper = *condition.wrapper;
  const std::string& constant = *condition.constant;
  if (condition.comparison != "=" || !can_be_shown(constant)) return std::nullopt;
  const std::string literal = enclose(constant, '\'', '\'');
  // In quotes, the value takes the column's type, whichever that is.
  if (wrapper.kind == Term::Kind::cast && is_named(wrapper, {"text", "character varying"}) &&
      is_printed_key(constant)) {
    return fmt::format("{} = {}", name, literal);
  }
  const std::string length = std::to_string(constant.size());
  const bool takes_start = (wrapper.name == "LEFT" && wrapper.arguments == std::vector{length}) ||
                           (is_named(wrapper, {"SUBSTRING", "SUBSTR"}) &&
                            wrapper.arguments == std::vector<std::string>{"1", length});
  if (takes_start && !constant.ends_with(' ') &&
      constant.find_first_of("%_[\\") == std::string::npos) {
    return fmt::format("{} LIKE {}", name, enclose(constant + '%', '\'', '\''));
  }
  if (is_named(wrapper, {"ISNULL", "COALESCE"}) && wrapper.arguments.size() == 1) {
    const std::string& fallback = wrapper.arguments.front();
    if (fallback == constant) return fmt::format("({0} = {1} OR {0} IS NULL)", name, literal);
    if (!may_be_equal(fallback, constant)) return fmt::format("{} = {}", name, literal);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> bare_form(const Condition& condition, const std::string& name,
                                     const std::vector<Condition>& beside) {
  auto form = single_form(condition, name, beside);
  // YEAR(d) BETWEEN 2024 AND 2025 has two ends. A list of years has no one form.
  for (const Condition& other : beside) {
    if (!form || &other == &condition || other.column != condition.column || !other.wrapper ||
        other.wrapper->name != condition.wrapper->name ||
        other.wrapper->arguments != condition.wrapper->arguments) {
      continue;
    }
    const auto more = single_form(other, name, beside);
    const bool other_end = more && !condition.under_or && !other.under_or &&
                           condition.comparison != "=" && other.comparison != "=" &&
                           other.comparison.front() != condition.comparison.front();
    form = other_end ? std::optional(fmt::format("{} AND {}", *form, *more)) : std::nullopt;
  }
  return form;
}

}  // namespace costfence::plan
