#include "plan/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace costfence::plan {

std::string format_cost(double cost) {
  if (cost >= 100 && cost < 1e6) return fmt::format("{:.0f}", cost);
  return fmt::format("{:.3g}", cost);
}

std::string format_cost(double cost, double limit) {
  std::string text = format_cost(cost);
  if (cost == limit || text != format_cost(limit)) return text;
  for (int digits = 4; digits <= std::numeric_limits<double>::max_digits10; ++digits) {
    text = fmt::format("{:.{}g}", cost, digits);
    if (text != fmt::format("{:.{}g}", limit, digits)) break;
  }
  return text;
}

std::string format_rows(double rows) {
  rows = std::max(std::round(rows), 0.0);
  if (rows == 1) return "1 row";
  if (rows < 1e4) return fmt::format("{:.0f} rows", rows);
  double scaled = rows;
  for (const char unit : {'K', 'M', 'B'}) {
    scaled /= 1000;
    if (scaled < 999.5) return fmt::format("{:.3g}{} rows", scaled, unit);
  }
  return fmt::format("{:.3g} rows", rows);
}

}  // namespace costfence::plan
