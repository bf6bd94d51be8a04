// The little of SQLite that the ledger needs. Errors are Unavailable.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace costfence::ledger {

class SqliteDatabase {
 public:
  // One use of a prepared statement.
  class Query {
   public:
    Query(const Query&) = delete;
    Query& operator=(const Query&) = delete;
    ~Query() { sqlite3_reset(statement_); }

    // Returns whether there is a row.
    bool next();
    double number(int column) const { return sqlite3_column_double(statement_, column); }
    std::string text(int column) const;

   private:
    friend class SqliteDatabase;
    template <class... Values>
    explicit Query(sqlite3_stmt* statement, const Values&... values) : statement_(statement) {
      [[maybe_unused]] int position = 0;
      (bind(++position, values), ...);
    }
    void bind(int position, double value) { sqlite3_bind_double(statement_, position, value); }
    void bind(int position, std::int64_t value) { sqlite3_bind_int64(statement_, position, value); }
    void bind(int position, std::string_view value);

    sqlite3_stmt* statement_;
  };

  explicit SqliteDatabase(const std::string& path);

  // `sql` is a string literal. Its prepared statement is kept.
  template <class... Values>
  Query query(const char* sql, const Values&... values) {
    return Query(prepared(sql), values...);
  }
  template <class... Values>
  void run(const char* sql, const Values&... values) {
    query(sql, values...).next();
  }
  void run_script(const std::string& sql);

  // Whether the file has been deleted or replaced since it was opened.
  bool has_moved() const;

 private:
  struct Release {
    void operator()(sqlite3* database) const { sqlite3_close_v2(database); }
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };

  sqlite3_stmt* prepared(const char* sql);

  std::unique_ptr<sqlite3, Release> database_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, Release>> statements_;
};

}  // namespace costfence::ledger
