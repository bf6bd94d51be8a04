// What a report shows, summed in bounded memory. docs/report.md defines each figure.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace costfence::cli {

struct Summary {
  std::string json;
  std::uint64_t statements = 0;
};

Summary summarize(std::span<const std::string> files);

}  // namespace costfence::cli
