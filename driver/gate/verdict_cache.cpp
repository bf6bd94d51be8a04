#include "gate/verdict_cache.h"

#include <array>
#include <condition_variable>
#include <mutex>
#include <unordered_set>

#include "support/bounded_map.h"
#include "support/scope_exit.h"

namespace costfence::gate {
namespace {

constexpr std::size_t cache_bytes = std::size_t{32} << 20;
constexpr std::size_t shard_count = 16;
constexpr std::size_t typical_node_bytes = 1024;

struct Shard {
  QuotePtr find(const std::string& key, Seconds lifetime) {
    const QuotePtr* const quote = quotes.find(key);
    return quote != nullptr && (*quote)->is_fresh(lifetime) ? *quote : nullptr;
  }

  void keep(const std::string& key, const QuotePtr& quote) {
    const auto& plan = quote->verdict.plan;
    const std::size_t plan_bytes = plan ? plan->nodes.size() * typical_node_bytes : 0;
    quotes.put(key, quote, sizeof(Quote) + quote->values_key.size() + plan_bytes);
  }

  std::mutex mutex;
  BoundedMap<QuotePtr> quotes{cache_bytes / shard_count};
  std::unordered_set<std::string_view> being_made;
  std::condition_variable_any made;
};

Shard& shard_of(const std::string& key) {
  return process_wide<std::array<Shard, shard_count>>()[std::hash<std::string>()(key) %
                                                        shard_count];
}

}  // namespace

QuotePtr find_quote(const std::string& key, Seconds lifetime) {
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex);
  return shard.find(key, lifetime);
}

void keep_quote(const std::string& key, const QuotePtr& quote) {
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex);
  shard.keep(key, quote);
}

QuotePtr make_quote_once(const std::string& key, Seconds lifetime, const std::stop_token& stop,
                         const std::function<QuotePtr()>& make) {
  Shard& shard = shard_of(key);
  std::unique_lock lock(shard.mutex);
  shard.made.wait(lock, stop, [&] { return !shard.being_made.contains(key); });
  if (auto quote = shard.find(key, lifetime)) return quote;

  const bool first = shard.being_made.insert(key).second;
  const ScopeExit release([&] {
    if (!lock.owns_lock()) lock.lock();
    if (first) shard.being_made.erase(key);
    shard.made.notify_all();
  });
  lock.unlock();
  QuotePtr quote = make();
  lock.lock();
  if (quote->shareable) shard.keep(key, quote);
  return quote;
}

}  // namespace costfence::gate
