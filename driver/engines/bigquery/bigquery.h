#pragma once

#include <memory>

#include "engines/engine.h"

namespace costfence::engines::bigquery {

// Costs are bytes.
std::unique_ptr<Engine> make_engine(Caller& caller);

}  // namespace costfence::engines::bigquery
