#pragma once

#include <memory>
#include <string>

#include "ledger/store.h"

namespace costfence::ledger {

std::unique_ptr<Store> make_redis_store(std::string url);

}  // namespace costfence::ledger
