#pragma once

#include <string>

#include "ledger/requests.h"
#include "policy/settings.h"

namespace costfence::gate {

// JSON that Slack's incoming webhooks accept. All that the agent wrote is plain text, which Slack
// turns into neither a mention nor a link. It holds no value: `masked_sql` stands for the
// statement.
std::string webhook_message(const ledger::Request& request, const std::string& masked_sql,
                            const policy::Settings& settings);

}  // namespace costfence::gate
