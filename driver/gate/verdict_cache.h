// Verdicts that all connections of the process share.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "engines/catalog.h"
#include "gate/verdict.h"
#include "support/process.h"

namespace costfence::gate {

// A verdict and the terms on which it may be used again.
struct Quote {
  // Both are taken before pricing begins, so that DDL in the meantime makes it stale.
  CoarseClock::time_point made = CoarseClock::now();
  std::uint64_t schema_version = engines::schema_version();
  bool shareable = true;
  Verdict verdict;
  bool plain_insert = false;
  std::optional<plan::KeyAccess> key_access;
  std::string values_key;
  bool for_all_values = false;  // then the key has only their types

  bool is_fresh(Seconds lifetime) const {
    return shareable && CoarseClock::now() - made < lifetime &&
           schema_version == engines::schema_version();
  }
};

using QuotePtr = std::shared_ptr<const Quote>;

// A fresh quote, or null.
QuotePtr find_quote(const std::string& key, Seconds lifetime);

void keep_quote(const std::string& key, const QuotePtr& quote);

// Calls `make` and keeps the result, unless another thread is already doing so for this key.
QuotePtr make_quote_once(const std::string& key, Seconds lifetime, const std::stop_token& stop,
                         const std::function<QuotePtr()>& make);

}  // namespace costfence::gate
