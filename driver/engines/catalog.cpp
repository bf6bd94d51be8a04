#include "engines/catalog.h"

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "support/bounded_map.h"
#include "support/text.h"

namespace costfence::engines {
namespace {

constexpr Seconds lifetime{60};
constexpr Seconds pause_after_failure{5};
constexpr std::size_t cache_bytes = std::size_t{4} << 20;
constexpr std::size_t typical_facts_bytes = 1024;

std::atomic<std::uint64_t> ddl_count = 0;

struct Answer {
  std::uint64_t version = schema_version();
  CoarseClock::time_point expires = CoarseClock::now() + lifetime;
  bool arrived = false;
  std::shared_ptr<const plan::TableFacts> facts;
};

struct Catalog {
  std::mutex mutex;
  std::condition_variable_any arrival;
  BoundedMap<std::shared_ptr<Answer>> answers{cache_bytes};
};

// Publishes when the work that holds it is over, however that ended.
class Envelope {
 public:
  explicit Envelope(std::shared_ptr<Answer> answer) : answer_(std::move(answer)) {}
  Envelope(const Envelope&) = delete;
  Envelope& operator=(const Envelope&) = delete;
  ~Envelope() {
    auto& catalog = process_wide<Catalog>();
    const std::lock_guard lock(catalog.mutex);
    if (!facts) answer_->expires = CoarseClock::now() + pause_after_failure;
    answer_->facts = std::move(facts);
    answer_->arrived = true;
    catalog.arrival.notify_all();
  }

  std::shared_ptr<const plan::TableFacts> facts;

 private:
  std::shared_ptr<Answer> answer_;
};

template <class Named>
Named& continuing(std::vector<Named>& list, const std::string& name) {
  if (list.empty() || list.back().name != name) list.push_back({name});
  return list.back();
}

std::shared_ptr<const plan::TableFacts> to_facts(const plan::Table& table,
                                                 const std::vector<target::Result>& results) {
  if (results.empty() || results.front().rows.empty()) return nullptr;
  auto facts = std::make_shared<plan::TableFacts>();
  for (const target::Row& row : results.front().rows) {
    const std::string& kind = row.at(0);
    if (kind == "partition") {
      facts->partition_columns.push_back(row.at(2));
    } else if (kind == "foreign") {
      plan::ForeignKey& key = continuing(facts->foreign_keys, row.at(1));
      key.columns.push_back(row.at(2));
      key.referenced = {table.database, row.at(3), row.at(4)};
      key.referenced_columns.push_back(row.at(5));
    } else if (kind == "table") {
      facts->rows = parse_number(row.at(2));
    } else if (kind == "namesake") {
      facts->namesake_schemas.push_back(row.at(3));
    } else if (kind == "parent") {
      facts->whole = {table.database, row.at(3), row.at(4)};
      facts->partitions = static_cast<std::size_t>(parse_number(row.at(2)).value_or(0));
    } else {
      plan::Index& index = continuing(facts->indexes, row.at(1));
      if (index.keys.empty()) index.serves_like = row.at(5).empty();
      index.keys.push_back(row.at(2));
      index.unique = kind == "unique";
      index.partial = kind == "partial";
    }
  }
  return facts;
}

}  // namespace

std::shared_ptr<const target::Recipe> catalog_recipe(const target::Login& login,
                                                     std::string set_up) {
  return std::make_shared<target::Recipe>(target::Recipe{
      "catalog " + login.identity(), login, 1,
      [set_up = std::move(set_up)](target::Session& session, const std::stop_token& stop) {
        session.run(set_up, stop);
      }});
}

std::uint64_t schema_version() { return ddl_count.load(std::memory_order_acquire); }
void schema_changed() { ++ddl_count; }

std::shared_ptr<const plan::TableFacts> look_up(const std::string& key,
                                                const std::function<void(Delivery)>& start,
                                                Seconds patience, const std::stop_token& stop) {
  auto& catalog = process_wide<Catalog>();
  std::unique_lock lock(catalog.mutex);
  const auto* const known = catalog.answers.find(key);
  auto answer = known != nullptr ? *known : nullptr;
  if (!answer || answer->version != schema_version() || answer->expires < CoarseClock::now()) {
    answer = std::make_shared<Answer>();
    catalog.answers.put(key, answer, typical_facts_bytes);
    lock.unlock();
    start([envelope = std::make_shared<Envelope>(answer)](auto facts) {
      envelope->facts = std::move(facts);
    });
    lock.lock();
  }
  catalog.arrival.wait_for(lock, stop, patience, [&] { return answer->arrived; });
  return answer->facts;
}

std::shared_ptr<const plan::TableFacts> look_up_table(
    const std::shared_ptr<const target::Recipe>& recipe, const plan::Table& table,
    std::string (*query_for)(const plan::Table&), Seconds patience, const std::stop_token& stop) {
  const auto start = [&](Delivery deliver) {
    target::start_on_side(recipe, [deliver = std::move(deliver), table,
                                   query = query_for(table)](target::Lease& lease) {
      deliver(to_facts(table, lease.session.run(query, lease.stop)));
    });
  };
  std::string key = recipe->key;
  for (const std::string* name : {&table.database, &table.schema, &table.name})
    key.append(1, '\0').append(*name);
  return look_up(key, start, patience, stop);
}

}  // namespace costfence::engines
