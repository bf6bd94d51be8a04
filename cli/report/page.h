#pragma once

#include <string_view>

namespace costfence::cli {

// The whole page, with "@data@" where the data goes. page.cmake generates the definition.
std::string_view page_template();

}  // namespace costfence::cli
