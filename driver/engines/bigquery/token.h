// Access tokens, which come from a program that the operator names.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

namespace costfence::engines::bigquery {

// A token is kept for some minutes, unless it is the one that the server has `rejected`. The
// program runs without a shell. Throws CheckFailed, which never quotes its output.
std::string access_token(const std::vector<std::string>& command, const std::string& rejected,
                         const std::stop_token& stop);

}  // namespace costfence::engines::bigquery
