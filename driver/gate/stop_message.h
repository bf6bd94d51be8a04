#pragma once

#include "engines/reading.h"
#include "gate/run.h"
#include "sql/diagnostic.h"

namespace costfence::gate {

// The error for a statement whose time ran out.
sql::Diagnostic stop_message(const Run& run, const engines::Reading& reading,
                             bool transaction_lost);

}  // namespace costfence::gate
