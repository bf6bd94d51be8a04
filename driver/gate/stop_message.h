#pragma once

#include <string_view>

#include "engines/reading.h"
#include "gate/run.h"
#include "plan/findings.h"
#include "sql/diagnostic.h"

namespace costfence::gate {

constexpr std::string_view transaction_lost_notice =
    "Your transaction was rolled back, with all its uncommitted writes, and the next commit will "
    "fail";

// The error for a result that has just gone over a cap.
sql::Diagnostic cap_message(const Run& run);

// The error for a statement whose time ran out.
sql::Diagnostic stop_message(const Run& run, const engines::Reading& reading, bool transaction_lost,
                             const plan::FactSource& facts);

}  // namespace costfence::gate
