#include "plan/rewrites.h"

#include <gtest/gtest.h>

#include "unit/plan/fixtures.h"

namespace costfence::plan::fixtures {
namespace {

Expression d() { return of({{"shop", "dbo", "orders"}, "", "d"}); }
Expression is(const Expression& left, const char* constant) {
  return compare(left, "=", value(constant));
}
Expression year(const char* sign, const char* constant) {
  return compare(call("YEAR", {d()}), sign, value(constant));
}
Expression month(const char* constant) { return is(call("MONTH", {d()}), constant); }
Expression cast(const char* type) { return term(Term::Kind::cast, type, {d()}); }
Expression with(const char* function, const char* argument) {
  return call(function, {d(), value(argument)});
}

std::string form(const Expression& filter) {
  const auto conditions = conditions_of(filter);
  return bare_form(conditions.at(0), "d", conditions).value_or("none");
}

TEST(BareForm, SelectsTheSameRows) {
  const char* const in_2026 = "d >= '20260101' AND d < '20270101'";
  const char* const december = "d >= '20261201' AND d < '20270101'";
  const std::pair<Expression, const char*> cases[] = {
      {year("=", "2026"), in_2026},
      {year(">", "2026"), "d >= '20270101'"},
      {year(">=", "2026"), "d >= '20260101'"},
      {year("<", "2026"), "d < '20260101'"},
      {year("<=", "2026"), "d < '20270101'"},
      {compare(value("2026"), "<", call("YEAR", {d()})), "d >= '20270101'"},
      {both(year(">=", "2024"), year("<=", "2025")), "d >= '20240101' AND d < '20260101'"},
      {both(year("=", "2026"), month("12")), december},
      {either(year("=", "2026"), month("12")), in_2026},
      {is(call("EXTRACT", {value("year"), d()}), "2026"), in_2026},
      {is(call("DATE_TRUNC", {value("month"), d()}), "2026-12-01 00:00:00"), december},
      {is(with("TO_CHAR", "YYYY-MM"), "2026-12"), december},
      {is(cast("varchar"), "2026-12"), december},
      {is(cast("date"), "2024-02-28"), "d >= '20240228' AND d < '20240229'"},
      {is(with("LEFT", "3"), "O'B"), "d LIKE 'O''B%'"},
      {is(call("SUBSTRING", {d(), value("1"), value("2")}), "ab"), "d LIKE 'ab%'"},
      {is(with("ISNULL", ""), "x"), "d = 'x'"},
      {is(with("COALESCE", "x"), "x"), "(d = 'x' OR d IS NULL)"},
  };
  for (const auto& [filter, expected] : cases) EXPECT_EQ(form(filter), expected);
}

TEST(BareForm, IsNotOfferedWhereItCouldBeWrong) {
  const Expression cases[] = {
      year("<>", "2026"),
      year("=", "9999"),
      year("=", "26"),
      month("3"),
      both(year("=", "2026"), month("13")),
      either(year("=", "2024"), year("=", "2026")),
      either(year("<", "2020"), year(">", "2025")),
      compare(call("YEAR", {d()}), "=", term(Term::Kind::other, "@year")),
      is(call("YEAR", {with("DATEADD", "1")}), "2026"),
      is(cast("date"), "2026-02-30"),
      is(cast("date"), "2026-02-03 10:00"),
      is(cast("varchar"), "202612"),
      compare(cast("varchar"), ">", value("2026-12")),
      is(call("DATE_TRUNC", {value("month"), d()}), "2026-12-02"),
      is(with("TO_CHAR", "YYYY-DD-MM"), "2026-01-02"),
      is(with("TO_CHAR", "YYYYMMHH"), "20260102"),
      is(with("LEFT", "2"), "abc"),
      is(with("LEFT", "2"), "a%"),
      is(with("LEFT", "2"), "a "),
      is(call("SUBSTRING", {d(), value("2"), value("2")}), "ab"),
      is(with("ISNULL", "x"), "X"),
      is(with("ISNULL", "0"), "0.00"),
      is(with("ISNULL", "19000101"), "1900-01-01"),
      is(call("COALESCE", {d(), term(Term::Kind::other, "@p"), value("x")}), "y"),
      is(with("ISNULL", ""), "Süd"),
      is(with("ISNULL", ""), "a\nb"),
  };
  for (const Expression& filter : cases)
    EXPECT_EQ(form(filter), "none") << "case " << &filter - cases;
}

}  // namespace
}  // namespace costfence::plan::fixtures
