#include "plan/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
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

std::string format_bytes(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{} {}", std::round(bytes * 100) / 100, units.at(unit));
}

std::string format_dollars(double dollars) {
  const int places =
      dollars > 0 && dollars < 0.01 ? 1 - static_cast<int>(std::floor(std::log10(dollars))) : 2;
  return fmt::format("${:.{}f}", dollars, places);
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
