#pragma once

#include <memory>
#include <string>

#include "ledger/store.h"

namespace costfence::ledger {

std::unique_ptr<Store> make_sqlite_store(std::string path);

}  // namespace costfence::ledger
