// For any driver: prices nothing, and so leaves only the other limits.
#pragma once

#include <memory>

#include "engines/engine.h"

namespace costfence::engines::none {

std::unique_ptr<Engine> make_engine(Caller& caller);

}  // namespace costfence::engines::none
