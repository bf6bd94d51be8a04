#pragma once

#include <memory>

#include "engines/engine.h"

namespace costfence::engines::postgresql {

std::unique_ptr<Engine> make_engine(Caller& caller);

}  // namespace costfence::engines::postgresql
