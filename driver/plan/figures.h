// Numbers as messages show them, in any process locale.
#pragma once

#include <string>

namespace costfence::plan {

// Three significant digits, and every digit of a whole part below a million: 2.26, 3098, 1.24e+07.
std::string format_cost(double cost);

// The same, with as many more digits as it takes to tell `cost` from `limit`: 50.02 beside 50.
std::string format_cost(double cost, double limit);

// "14.09 GiB", "10 GiB", "512 B".
std::string format_bytes(double bytes);
// "$0.09", "$625.00", and below a cent two significant digits: "$0.00057".
std::string format_dollars(double dollars);

// "1 row", "950 rows", "17.1M rows".
std::string format_rows(double rows);

}  // namespace costfence::plan
