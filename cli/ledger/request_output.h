// A request, as the person who decides sees it: whole, with its values.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cli/terminal.h"
#include "ledger/requests.h"
#include "policy/settings.h"

namespace costfence::cli {

nlohmann::ordered_json request_as_json(const ledger::Request& request,
                                       const policy::Settings& settings);
void print_request(const ledger::Request& request, const policy::Settings& settings,
                   const Terminal& terminal);

}  // namespace costfence::cli
