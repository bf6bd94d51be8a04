#include "ledger/requests.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>

#include "support/hash.h"

namespace costfence::ledger {
namespace {

using Json = nlohmann::json;
using State = Request::State;

constexpr std::array<std::string_view, 4> state_names = {"pending", "approved", "denied", "used"};

std::int64_t number_of(Time time) { return time.time_since_epoch().count(); }
Time time_in(const Json& number) { return Time(std::chrono::seconds(number.get<std::int64_t>())); }

Json or_null(std::optional<double> number) { return number ? Json(*number) : Json(); }
std::optional<double> number_in(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<double>());
}

template <class Choice, std::size_t count>
Choice choice_in(const Json& name, const std::array<std::string_view, count>& names) {
  const auto* const found = std::ranges::find(names, name.get<std::string>());
  if (found == names.end()) throw Unavailable("a request in the ledger is of an unknown kind");
  return static_cast<Choice>(found - names.begin());
}

std::string encode(const Request& request) {
  Json record{{"subject", request.subject},
              {"dsn", request.dsn},
              {"entry", request.entry},
              {"database", request.database},
              {"agent", request.agent},
              {"run", request.run},
              {"intent", request.intent},
              {"sql", request.sql},
              {"values", request.values},
              {"cost", or_null(request.cost)},
              {"why", request.why},
              {"id", request.id},
              {"state", name_of(request.state)},
              {"created", number_of(request.created)},
              {"lifetime", request.lifetime.count()},
              {"expires", number_of(request.expires)},
              {"decided_by", request.decided_by},
              {"reason", request.reason},
              {"seconds", or_null(request.seconds)}};
  if (const auto& top_up = request.top_up) {
    record["top_up"] = {{"account", top_up->account},
                        {"account_expires", number_of(top_up->account_expires)},
                        {"measure", policy::measure_names.at(top_up->measure)},
                        {"amount", top_up->amount}};
  }
  return record.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Request decode(const std::string& text) try {
  const Json record = Json::parse(text);
  Request request{.subject = record.at("subject"),
                  .dsn = record.at("dsn"),
                  .entry = record.at("entry"),
                  .database = record.at("database"),
                  .agent = record.at("agent"),
                  .run = record.at("run"),
                  .intent = record.at("intent"),
                  .sql = record.at("sql"),
                  .values = record.at("values"),
                  .cost = number_in(record.at("cost")),
                  .why = record.at("why"),
                  .id = record.at("id"),
                  .state = choice_in<State>(record.at("state"), state_names),
                  .created = time_in(record.at("created")),
                  .lifetime = std::chrono::seconds(record.at("lifetime").get<std::int64_t>()),
                  .expires = time_in(record.at("expires")),
                  .decided_by = record.at("decided_by"),
                  .reason = record.at("reason"),
                  .seconds = number_in(record.at("seconds"))};
  if (const auto top_up = record.find("top_up"); top_up != record.end()) {
    request.top_up = {top_up->at("account"), time_in(top_up->at("account_expires")),
                      choice_in<Measure>(top_up->at("measure"), policy::measure_names),
                      top_up->at("amount")};
  }
  return request;
} catch (const Json::exception&) {
  throw Unavailable("a request in the ledger is damaged");
}

// Two subjects can be made to share a hash, so the subject itself is always compared.
std::optional<Request> live_request(const std::optional<std::string>& record,
                                    const std::string& subject) {
  if (!record) return std::nullopt;
  Request request = decode(*record);
  const bool live =
      request.subject == subject && request.state != State::used && request.expires > now();
  return live ? std::optional(std::move(request)) : std::nullopt;
}

}  // namespace

bool Request::permits(double cost_now) const {
  return state == State::approved && !top_up && cost_now < 2 * cost.value_or(0);
}

void Request::start_lifetime() {
  expires = now() + lifetime + std::chrono::seconds(1);  // now() rounds down
}

std::string_view name_of(State state) { return state_names.at(static_cast<std::size_t>(state)); }

std::optional<Request> Requests::find(const std::string& subject) {
  return live_request(store_.get(short_hash(subject)), subject);
}

Requests::Filed Requests::file(Request wanted) {
  const std::string key = short_hash(wanted.subject);
  wanted.id = fmt::format("{:08x}", std::random_device()());
  wanted.created = now();
  wanted.start_lifetime();
  while (true) {
    const auto record = store_.get(key);
    // An approval may have come since the caller looked for one.
    if (auto earlier = live_request(record, wanted.subject);
        earlier && (earlier->state != State::approved || earlier->permits(wanted.cost.value_or(0))))
      return {std::move(*earlier), false};
    if (store_.replace(key, record, encode(wanted), wanted.expires))
      return {std::move(wanted), true};
  }
}

bool Requests::update(const Request& before, const Request& after) {
  const std::string key = short_hash(before.subject);
  const auto record = store_.get(key);
  const auto current = live_request(record, before.subject);
  return current && current->id == before.id && current->state == before.state &&
         store_.replace(key, record, encode(after), after.expires);
}

std::vector<Request> Requests::all() {
  std::vector<Request> requests;
  for (const auto& [key, record] : store_.records()) {
    if (Request request = decode(record); request.expires > now())
      requests.push_back(std::move(request));
  }
  std::sort(requests.begin(), requests.end(), [](const Request& a, const Request& b) {
    return std::tie(a.created, a.id) < std::tie(b.created, b.id);
  });
  return requests;
}

}  // namespace costfence::ledger
