#include "ledger/redis_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "net/module.h"
#include "support/text.h"

namespace costfence::ledger {
namespace {

using Words = std::vector<std::string>;

// The braces keep all keys in one slot of a cluster.
const std::string format_key = "{costfence}:format";
const std::string account_prefix = "{costfence}:account:";
const std::string record_prefix = "{costfence}:record:";

// Every script starts so. KEYS[1] holds the format's version; the reply is that, then the results.
constexpr std::string_view preamble = R"(
redis.call('SETNX', KEYS[1], '{0}')
local reply = {{redis.call('GET', KEYS[1])}}
if reply[1] ~= '{0}' then return reply end
local at = 0
local function take() at = at + 1 return ARGV[at] end
)";

// Arguments: each account's life; how many counters; each one's name and amount.
constexpr std::string_view read_change = R"(
local lives, amounts = {}, {}
for i = 2, #KEYS do lives[i] = take() end
for _ = 1, tonumber(take()) do local name = take() amounts[name] = take() end
local function increase()
  for i = 2, #KEYS do
    for name, amount in pairs(amounts) do redis.call('HINCRBYFLOAT', KEYS[i], name, amount) end
    redis.call('EXPIRE', KEYS[i], lives[i])
  end
end
)";

// The rule of find_shortfall(), on the server. Then come, for each account, its wrap-up, how many
// limits, and each one's measure and size. The reply to a shortfall is all the balances.
constexpr std::string_view reserve_script = R"(
local short, wrap_up = false, nil
for i = 2, #KEYS do
  local function counter(name) return tonumber(redis.call('HGET', KEYS[i], name) or 0) end
  local threshold = tonumber(take())
  for _ = 1, tonumber(take()) do
    local measure = take()
    local left = tonumber(take()) + counter('granted_' .. measure) - counter(measure)
    local wanted = tonumber(amounts[measure] or 0)
    short = short or left <= 1e-9 or left + 1e-9 < wanted
    if measure == 'statements' and wanted > 0 and left <= threshold and counter('told_to_wrap_up') == 0 then
      wrap_up = wrap_up or i
    end
  end
end
if not short and not wrap_up then increase() return reply end
for i = 2, #KEYS do
  local counters = redis.call('HGETALL', KEYS[i])
  table.insert(reply, tostring(#counters / 2))
  for _, word in ipairs(counters) do table.insert(reply, word) end
end
if not short then
  redis.call('HSET', KEYS[wrap_up], 'told_to_wrap_up', 1)
  redis.call('EXPIRE', KEYS[wrap_up], lives[wrap_up])
end
return reply)";

constexpr std::string_view replace_script = R"(
if (redis.call('GET', KEYS[2]) or '') ~= ARGV[1] then return reply end
redis.call('SET', KEYS[2], ARGV[2], 'EX', ARGV[3])
return {reply[1], 'done'})";

// As a span of time, since the server's clock may differ.
std::string life_until(Time expires) {
  return fmt::to_string(std::max<std::int64_t>((expires - now()).count(), 1));
}

double number_in(const std::string& word) {
  if (const auto number = parse_number(word)) return *number;
  throw Unavailable("Redis holds something else where a number should be");
}

Balance balance_in(std::span<const std::string> counters) {
  Balance balance;
  for (std::size_t i = 0; i + 1 < counters.size(); i += 2)
    balance.set(counters[i], number_in(counters[i + 1]));
  return balance;
}

class RedisStore final : public Store {
 public:
  explicit RedisStore(std::string url) : url_(std::move(url)) {}

  std::optional<Shortfall> reserve(std::span<const Account> accounts,
                                   const Amounts& wanted) override {
    Words arguments = change(accounts, counters_of(wanted, {}));
    for (const Account& account : accounts) {
      const auto limited = std::ranges::count_if(
          account.limits, [](double limit) { return limit != policy::unlimited; });
      arguments.insert(arguments.end(), {fmt::to_string(account.wrap_up), fmt::to_string(limited)});
      for (std::size_t i = 0; i < account.limits.size(); ++i) {
        if (account.limits[i] == policy::unlimited) continue;
        arguments.insert(arguments.end(), {std::string(policy::measure_names[i]),
                                           fmt::to_string(account.limits[i])});
      }
    }
    const Words reply =
        run(fmt::format("{}{}", read_change, reserve_script), keys_of(accounts), arguments);
    if (reply.empty()) return std::nullopt;
    std::vector<Balance> balances;
    for (std::span<const std::string> rest = reply; !rest.empty();) {
      const std::size_t words =
          std::min(2 * static_cast<std::size_t>(number_in(rest.front())), rest.size() - 1);
      balances.push_back(balance_in(rest.subspan(1, words)));
      rest = rest.subspan(1 + words);
    }
    balances.resize(accounts.size());
    if (auto shortfall = find_shortfall(accounts, balances, wanted)) return shortfall;
    throw Unavailable("Redis reserved nothing, and its figures do not say why");
  }

  void add(std::span<const Account> accounts, const Amounts& spent,
           const Amounts& granted) override {
    run(fmt::format("{}increase() return reply", read_change), keys_of(accounts),
        change(accounts, counters_of(spent, granted)));
  }

  std::vector<std::pair<std::string, Balance>> balances() override {
    std::vector<std::pair<std::string, Balance>> all;
    for (const std::string& key : keys_under(account_prefix)) {
      if (const Words counters = command({"HGETALL", account_prefix + key}); !counters.empty())
        all.emplace_back(key, balance_in(counters));
    }
    return all;
  }

  void remove_account(const std::string& key) override {
    run("redis.call('DEL', KEYS[2]) return reply", {account_prefix + key}, {});
  }

  std::optional<std::string> get(const std::string& key) override {
    const Words value =
        run("return {reply[1], redis.call('GET', KEYS[2])}", {record_prefix + key}, {});
    return value.empty() ? std::nullopt : std::optional(value.front());
  }

  bool replace(const std::string& key, const std::optional<std::string>& expected,
               const std::string& value, Time expires) override {
    return !run(replace_script, {record_prefix + key},
                {expected.value_or(""), value, life_until(expires)})
                .empty();
  }

  std::vector<std::pair<std::string, std::string>> records() override {
    std::vector<std::pair<std::string, std::string>> all;
    for (const std::string& key : keys_under(record_prefix)) {
      if (auto value = get(key)) all.emplace_back(key, std::move(*value));
    }
    return all;
  }

 private:
  static Words keys_of(std::span<const Account> accounts) {
    Words keys;
    for (const Account& account : accounts) keys.push_back(account_prefix + account.key);
    return keys;
  }

  static Words change(std::span<const Account> accounts, const Counters& counters) {
    Words arguments;
    for (const Account& account : accounts) arguments.push_back(life_until(account.expires));
    arguments.push_back(fmt::to_string(counters.size()));
    for (const auto& [name, amount] : counters)
      arguments.insert(arguments.end(), {name, fmt::to_string(amount)});
    return arguments;
  }

  Words keys_under(const std::string& prefix) {
    run("return reply", {}, {});
    Words keys;
    std::string cursor = "0";
    do {
      const Words page = command({"SCAN", cursor, "MATCH", prefix + '*', "COUNT", "1000"});
      cursor = page.at(0);
      for (std::size_t i = 1; i < page.size(); ++i) keys.push_back(page[i].substr(prefix.size()));
    } while (cursor != "0");
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    return keys;
  }

  Words run(std::string_view script, const Words& keys, const Words& arguments) {
    Words words{"EVAL", fmt::format(preamble, format_version).append(script),
                fmt::to_string(keys.size() + 1), format_key};
    words.insert(words.end(), keys.begin(), keys.end());
    words.insert(words.end(), arguments.begin(), arguments.end());
    Words reply = command(words);
    require_format(reply.empty() ? 0 : number_in(reply.front()));
    reply.erase(reply.begin());
    return reply;
  }

  // A command is never sent twice: it may have been carried out although its reply was lost.
  Words command(const Words& words) {
    try {
      std::unique_ptr<net::Redis> connection = take_idle();
      if (!connection) connection = net::module().connect_redis(url_);
      Words reply = connection->command(words);
      const std::lock_guard lock(mutex_);
      idle_.push_back(std::move(connection));
      return reply;
    } catch (const std::runtime_error& error) {
      throw Unavailable(error.what());
    }
  }

  std::unique_ptr<net::Redis> take_idle() {
    const std::lock_guard lock(mutex_);
    while (!idle_.empty()) {
      auto connection = std::move(idle_.back());
      idle_.pop_back();
      if (connection->is_open()) return connection;
    }
    return nullptr;
  }

  std::string url_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<net::Redis>> idle_;
};

}  // namespace

std::unique_ptr<Store> make_redis_store(std::string url) {
  return std::make_unique<RedisStore>(std::move(url));
}

}  // namespace costfence::ledger
