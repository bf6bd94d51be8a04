#include "ledger/sqlite_database.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>
#include <thread>

#include "ledger/store.h"

namespace costfence::ledger {
namespace {

using namespace std::chrono_literals;

// A write takes microseconds, so SQLite's own pauses of a millisecond and more are far too long.
int wait_for_lock(void*, int tries) {
  constexpr auto patience = 2s;
  thread_local std::chrono::steady_clock::time_point began;
  if (tries == 0) began = std::chrono::steady_clock::now();
  std::this_thread::sleep_for(tries < 100 ? 20us : 200us);
  return std::chrono::steady_clock::now() - began < patience ? 1 : 0;
}

[[noreturn]] void fail(sqlite3* database) { throw Unavailable(sqlite3_errmsg(database)); }

}  // namespace

SqliteDatabase::SqliteDatabase(const std::string& path) {
  // It holds whole statements with their values, and SQLite would let everyone read it.
  const int created = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0660);
  if (created < 0 && errno != EEXIST)
    throw Unavailable(std::system_error(errno, std::generic_category(), path).what());
  if (created >= 0) close(created);

  sqlite3* database = nullptr;
  const int result = sqlite3_open_v2(path.c_str(), &database,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(database);
  if (result != SQLITE_OK) fail(database);
  sqlite3_busy_handler(database, wait_for_lock, nullptr);
}

void SqliteDatabase::run_script(const std::string& sql) {
  // A change of journal mode reports a busy file at once, without calling the handler.
  for (int tries = 0;; ++tries) {
    const int result = sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr);
    if (result == SQLITE_OK) return;
    if (result != SQLITE_BUSY || wait_for_lock(nullptr, tries) == 0) fail(database_.get());
  }
}

bool SqliteDatabase::has_moved() const {
  int moved = 0;
  sqlite3_file_control(database_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

sqlite3_stmt* SqliteDatabase::prepared(const char* sql) {
  auto& kept = statements_[sql];
  if (!kept) {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(database_.get(), sql, -1, &statement, nullptr) != SQLITE_OK)
      fail(database_.get());
    kept.reset(statement);
  }
  return kept.get();
}

bool SqliteDatabase::Query::next() {
  const int result = sqlite3_step(statement_);
  if (result != SQLITE_ROW && result != SQLITE_DONE) fail(sqlite3_db_handle(statement_));
  return result == SQLITE_ROW;
}

std::string SqliteDatabase::Query::text(int column) const {
  const auto* const bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return bytes == nullptr
             ? ""
             : std::string(bytes,
                           static_cast<std::size_t>(sqlite3_column_bytes(statement_, column)));
}

void SqliteDatabase::Query::bind(int position, std::string_view value) {
  sqlite3_bind_text64(statement_, position, value.empty() ? "" : value.data(), value.size(),
                      SQLITE_TRANSIENT, SQLITE_UTF8);
}

}  // namespace costfence::ledger
