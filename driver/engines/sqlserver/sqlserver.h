#pragma once

#include <memory>

#include "engines/engine.h"

namespace costfence::engines::sqlserver {

std::unique_ptr<Engine> make_engine(Caller& caller);

}  // namespace costfence::engines::sqlserver
