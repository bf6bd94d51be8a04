#include "gate/judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace costfence::gate {
namespace {

// A longer text is seldom sent twice, and would crowd out many that are.
constexpr std::size_t max_cached_text_bytes = std::size_t{256} << 10;

std::string cache_key(const std::string& context, const policy::Settings& settings,
                      const std::string& text, const std::string& values_key) {
  return fmt::format("{}:{}{} {}:{}{}", context.size(), context, settings.hash, text.size(), text,
                     values_key);
}

bool is_unique_key(const plan::TableFacts& facts, const std::vector<std::string>& columns) {
  return std::ranges::any_of(facts.indexes, [&](const plan::Index& index) {
    return index.unique && std::ranges::all_of(index.keys, [&](const std::string& key) {
             return std::ranges::find(columns, key) != columns.end();
           });
  });
}

QuotePtr for_all_values(Quote quote, const std::string& types_key) {
  quote.for_all_values = true;
  quote.values_key = types_key;
  quote.values_key.shrink_to_fit();  // it held the values themselves
  return std::make_shared<Quote>(std::move(quote));
}

}  // namespace

Verdict Judge::judge(Known& known, const sql::Parameters& parameters) {
  reading_ = known.reading;
  if (reading_->work != engines::Work::query) {
    return decide({.unpriced = reading_->unpriced,
                   .metadata = reading_->work == engines::Work::ping ||
                               reading_->work == engines::Work::metadata},
                  settings_);
  }
  if (parameters.sets > 1) return judge_array(known, parameters);
  return quote_set(known, parameters, 0)->verdict;
}

// An array costs the sum of its sets.
Verdict Judge::judge_array(Known& known, const sql::Parameters& parameters) {
  const std::size_t markers = known.reading->markers;
  Verdict total{.metadata = true};
  const auto catalog_deadline = CoarseClock::now() + check_.limit() / 2;
  for (std::size_t set = 0; set < parameters.sets; ++set) {
    if (parameters.read_types(set, markers).size() < markers) continue;
    const QuotePtr quote = quote_set(known, parameters, set);
    const Verdict& one = quote->verdict;
    if (one.decision == Decision::over_limit ||
        holds_for_all_values(*known.reading, *quote, catalog_deadline - CoarseClock::now())) {
      if (one.decision >= total.decision) return one;
    }
    const double sum = total.cost + one.cost;
    const bool metadata = total.metadata && one.metadata;
    if (one.decision >= total.decision) total = one;
    total.cost = sum;
    total.metadata = metadata;
    if (sum > settings_.max_cost.value_or(sum)) {
      // Pricing the rest would only add to it, so it is estimated from the sets so far.
      return {.decision = Decision::over_limit,
              .cost = sum / static_cast<double>(set + 1) * static_cast<double>(parameters.sets),
              .sets = parameters.sets,
              .priced = true};
    }
  }
  return total;
}

QuotePtr Judge::quote_set(Known& known, const sql::Parameters& parameters, std::size_t set) {
  const engines::Reading& reading = *known.reading;
  const std::size_t bound = parameters.bound;
  const auto read_values = [&] {
    return reading.markers > 0 ? parameters.read(set, reading.markers) : sql::Values{};
  };
  if (reading.text_in_parameters) {
    auto resolved = engine_.resolve({reading, read_values(), bound}, settings_);
    // Of an array, the set that does most stands for all.
    if (reading_ == known.reading || resolved->writes) reading_ = resolved;
    return price(*resolved, {}, 0);
  }
  auto context = engine_.context(reading);
  const Seconds lifetime = settings_.cache_seconds;
  if (keep_plan_ || !context || lifetime == Seconds{0} ||
      reading.text.size() > max_cached_text_bytes) {
    return price(reading, read_values(), bound);
  }

  QuotePtr last = known.context == context ? known.quote.lock() : nullptr;
  const bool recent = last && last->is_fresh(lifetime);
  if (recent && reading.markers == 0) return last;
  if (recent && last->for_all_values &&
      last->values_key == sql::types_key(parameters.read_types(set, reading.markers))) {
    return last;
  }
  const sql::Values values = read_values();
  const std::string types_key = sql::types_key(values);
  std::string values_key = types_key;
  sql::append_contents(values_key, values);
  if (recent && last->values_key == values_key) return last;

  const auto key_for = [&](const std::string& part) {
    return cache_key(*context, settings_, reading.text, part);
  };
  // A verdict that holds for all values is kept under their types alone.
  const bool may_share = reading.shape != engines::Shape::other && !values.empty();
  QuotePtr quote = may_share ? find_quote(key_for(types_key), lifetime) : nullptr;
  if (!quote) {
    const std::string key = key_for(values_key);
    quote = find_quote(key, lifetime);
    if (!quote) {
      quote = make_quote_once(key, lifetime, check_.stop(), [&] {
        auto made = price(reading, values, bound);
        made->values_key = std::move(values_key);
        return made;
      });
    }
    // The catalog is not waited for: its answer will serve a later value.
    if (may_share && quote->shareable && quote->verdict.decision == Decision::allow &&
        !quote->verdict.unpriced && holds_for_all_values(reading, *quote, Seconds{0})) {
      quote = for_all_values(*quote, types_key);
      keep_quote(key_for(types_key), quote);
    }
  }
  known.context = std::move(context);
  known.quote = quote;
  return quote;
}

std::shared_ptr<Quote> Judge::price(const engines::Reading& reading, const sql::Values& values,
                                    std::size_t bound) {
  auto quote = std::make_shared<Quote>();
  engines::Price price = engine_.price({reading, values, bound, check_.stop()});
  if (reading.unpriced) price.plan.unpriced = reading.unpriced;
  price.plan.metadata &= !reading.writes;
  const engines::Shape shape = price.varies ? engines::Shape::other : reading.shape;
  if (shape == engines::Shape::key_filter) quote->key_access = plan::key_access(price.plan);
  quote->plain_insert = shape == engines::Shape::plain_insert;
  quote->shareable = price.shareable;
  quote->verdict = decide(std::move(price.plan), settings_, keep_plan_);
  return quote;
}

// True only where the text, the plan and the catalog together prove it.
bool Judge::holds_for_all_values(const engines::Reading& reading, const Quote& quote,
                                 Seconds patience) {
  if (quote.plain_insert) return true;
  if (!quote.key_access) return false;
  const auto& [table, columns] = *quote.key_access;
  const std::vector<std::string>& written = reading.filtered_table;
  const std::string schema = written.size() > 1 ? written[written.size() - 2] : "";
  const auto may_be_meant = [&](const std::string& other) {
    return schema.empty() || same_letters(schema, other);
  };
  // Through a view, other values might reach other tables.
  if (!same_letters(table.name, written.back()) || !may_be_meant(table.schema)) return false;
  const auto facts = engine_.facts(table, patience, check_.stop());
  return facts && std::ranges::none_of(facts->namesake_schemas, may_be_meant) &&
         is_unique_key(*facts, columns);
}

}  // namespace costfence::gate
