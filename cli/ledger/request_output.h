// A request, as the person who decides sees it: whole, with its values.
#pragma once

#include "cli/json.h"
#include "cli/terminal.h"
#include "ledger/requests.h"
#include "policy/settings.h"

namespace costfence::cli {

Json request_as_json(const ledger::Request& request, const policy::Settings& settings);
void print_request(const ledger::Request& request, const policy::Settings& settings,
                   const Terminal& terminal);

}  // namespace costfence::cli
