#include "ledger/sqlite_store.h"

#include <fmt/core.h>
#include <pthread.h>

#include <map>
#include <mutex>

#include "ledger/sqlite_database.h"

namespace costfence::ledger {
namespace {

using namespace std::chrono_literals;

constexpr int application_id = 0x43464C47;  // "CFLG"

// An account has a row for each of its counters, so a new measure needs no new column.
constexpr std::string_view schema = R"(
CREATE TABLE counters (account TEXT, name TEXT, value REAL NOT NULL, expires INTEGER NOT NULL,
                       PRIMARY KEY (account, name)) WITHOUT ROWID;
CREATE TABLE records (key TEXT PRIMARY KEY, value TEXT NOT NULL, expires INTEGER NOT NULL);)";

std::int64_t number_of(Time time) { return time.time_since_epoch().count(); }

double single_number(SqliteDatabase& database, const char* sql) {
  auto query = database.query(sql);
  return query.next() ? query.number(0) : 0;
}

void set_up(SqliteDatabase& database) {
  database.run("BEGIN IMMEDIATE");
  if (single_number(database, "SELECT count(*) FROM sqlite_master") == 0) {
    database.run_script(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {};",
                                    schema, application_id, format_version));
  }
  if (single_number(database, "PRAGMA application_id") != application_id)
    throw Unavailable("the file is another program's database");
  require_format(single_number(database, "PRAGMA user_version"));
  database.run("COMMIT");
  // A commit then survives the death of a process, without waiting for the disk.
  database.run_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
}

// SQLite's record of its locks is wrong in a child that inherits an open database, so all are
// closed before a fork.
struct OpenFiles {
  struct File {
    std::optional<SqliteDatabase> database;
    Time next_pruning;
  };

  static OpenFiles& get() {
    static auto* const files = [] {
      pthread_atfork(
          [] {
            get().mutex.lock();
            get().by_path.clear();
          },
          [] { get().mutex.unlock(); }, [] { get().mutex.unlock(); });
      return new OpenFiles;  // never destroyed: threads may be using it at exit
    }();
    return *files;
  }

  std::mutex mutex;
  std::map<std::string, File> by_path;
};

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(std::string path) : path_(std::move(path)) {}

  std::optional<Shortfall> reserve(std::span<const Account> accounts,
                                   const Amounts& wanted) override {
    std::optional<Shortfall> shortfall;
    write([&](SqliteDatabase& database) {
      std::vector<Balance> balances(accounts.size());
      for (std::size_t i = 0; i < accounts.size(); ++i) {
        auto counters =
            database.query("SELECT name, value FROM counters WHERE account = ?", accounts[i].key);
        while (counters.next()) balances[i].set(counters.text(0), counters.number(1));
      }
      shortfall = find_shortfall(accounts, balances, wanted);
      if (!shortfall) increase(database, accounts, counters_of(wanted, {}));
      if (shortfall && shortfall->wrap_up)
        increase(database, accounts.subspan(shortfall->account, 1),
                 {{std::string(wrap_up_counter), 1}});
    });
    return shortfall;
  }

  void add(std::span<const Account> accounts, const Amounts& spent,
           const Amounts& granted) override {
    write([&](SqliteDatabase& database) {
      increase(database, accounts, counters_of(spent, granted));
    });
  }

  std::vector<std::pair<std::string, Balance>> balances() override {
    std::vector<std::pair<std::string, Balance>> all;
    use([&](SqliteDatabase& database) {
      auto counters = database.query("SELECT account, name, value FROM counters ORDER BY account");
      while (counters.next()) {
        if (all.empty() || all.back().first != counters.text(0))
          all.emplace_back(counters.text(0), Balance{});
        all.back().second.set(counters.text(1), counters.number(2));
      }
    });
    return all;
  }

  void remove_account(const std::string& key) override {
    use([&](SqliteDatabase& database) {
      database.run("DELETE FROM counters WHERE account = ?", key);
    });
  }

  std::optional<std::string> get(const std::string& key) override {
    std::optional<std::string> value;
    use([&](SqliteDatabase& database) { value = read(database, key); });
    return value;
  }

  bool replace(const std::string& key, const std::optional<std::string>& expected,
               const std::string& value, Time expires) override {
    bool unchanged = false;
    write([&](SqliteDatabase& database) {
      unchanged = read(database, key) == expected;
      if (unchanged)
        database.run("REPLACE INTO records VALUES (?, ?, ?)", key, value, number_of(expires));
    });
    return unchanged;
  }

  std::vector<std::pair<std::string, std::string>> records() override {
    std::vector<std::pair<std::string, std::string>> all;
    use([&](SqliteDatabase& database) {
      auto rows =
          database.query("SELECT key, value FROM records WHERE expires > ?", number_of(now()));
      while (rows.next()) all.emplace_back(rows.text(0), rows.text(1));
    });
    return all;
  }

 private:
  static std::optional<std::string> read(SqliteDatabase& database, const std::string& key) {
    auto row = database.query("SELECT value FROM records WHERE key = ? AND expires > ?", key,
                              number_of(now()));
    return row.next() ? std::optional(row.text(0)) : std::nullopt;
  }

  static void increase(SqliteDatabase& database, std::span<const Account> accounts,
                       const Counters& counters) {
    for (const Account& account : accounts) {
      for (const auto& [name, amount] : counters) {
        database.run(
            "INSERT INTO counters VALUES (?, ?, ?, ?) ON CONFLICT (account, name) "
            "DO UPDATE SET value = value + excluded.value, expires = excluded.expires",
            account.key, name, amount, number_of(account.expires));
      }
    }
  }

  static void prune(SqliteDatabase& database) {
    database.run(
        "DELETE FROM counters WHERE account IN (SELECT account FROM counters GROUP BY account "
        "HAVING max(expires) <= ?)",
        number_of(now()));
    database.run("DELETE FROM records WHERE expires <= ?", number_of(now()));
  }

  template <class Work>
  void use(Work work) {
    OpenFiles& files = OpenFiles::get();
    const std::lock_guard lock(files.mutex);
    auto& [database, next_pruning] = files.by_path[path_];
    try {
      if (!database || database->has_moved()) set_up(database.emplace(path_));
      if (now() >= next_pruning) {
        prune(*database);
        next_pruning = now() + 10min;
      }
      work(*database);
    } catch (...) {
      database.reset();  // which rolls back
      throw;
    }
  }

  template <class Work>
  void write(Work work) {
    use([&](SqliteDatabase& database) {
      database.run("BEGIN IMMEDIATE");
      work(database);
      database.run("COMMIT");
    });
  }

  std::string path_;
};

}  // namespace

std::unique_ptr<Store> make_sqlite_store(std::string path) {
  return std::make_unique<SqliteStore>(std::move(path));
}

}  // namespace costfence::ledger
