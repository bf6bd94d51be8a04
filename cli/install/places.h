// Where unixODBC's files, and ours, are.
#pragma once

#include <filesystem>

#include "target/library.h"

namespace costfence::cli {

struct Places {
  std::filesystem::path drivers;  // odbcinst.ini
  std::filesystem::path dsns;     // odbc.ini
  std::filesystem::path policy;
  std::filesystem::path audit;
};

Places system_places();
Places user_places();

// The library that came with this executable: installed, unpacked or in a build tree.
std::filesystem::path own_library(target::Widths widths);

}  // namespace costfence::cli
