// Compiled once for each property, which PROPERTY names.
#include <cstddef>
#include <cstdint>

#include "properties/properties.h"

extern "C" __attribute__((visibility("default"))) int LLVMFuzzerTestOneInput(
    const std::uint8_t* data, std::size_t size) {
  costfence::properties::PROPERTY({reinterpret_cast<const char*>(data), size});
  return 0;
}
