#include "engines/none/none.h"

#include <algorithm>

#include "engines/common_advice.h"
#include "engines/none/metadata.h"
#include "engines/postgresql/lexer.h"
#include "engines/shape.h"

namespace costfence::engines::none {
namespace {

// The dialect is not known, so only a text of a few plain words is taken for what it seems.
bool is_plain(const sql::Tokens& tokens, std::string_view punctuation) {
  return std::ranges::all_of(tokens.source(), [&](char c) {
    return is_digit(c) || is_ascii_letter(c) ||
           std::string_view("_; \t\r\n").find(c) != std::string_view::npos ||
           punctuation.find(c) != std::string_view::npos;
  });
}

// One name and one value, which leaves no room for a query or a second statement.
bool is_setting(const sql::Tokens& tokens, sql::Range statement) {
  if (!tokens.is(0, "SET") || !is_plain(tokens, "='.,:")) return false;
  std::size_t words = 0;
  for (std::size_t i = 1; i < statement.end; ++i) {
    words += !tokens.is(i, '=') && !tokens.is_any(i, {"SESSION", "LOCAL", "TO", "ZONE",
                                                      "TRANSACTION", "ISOLATION", "LEVEL"});
  }
  return words <= 2;
}

bool is_transaction_control(const sql::Tokens& tokens, sql::Range statement) {
  const bool plain = is_plain(tokens, "\"`,");
  if (!plain || !tokens.is_any(0, {"BEGIN", "START", "COMMIT", "END", "ROLLBACK", "SAVEPOINT",
                                   "SAVE", "RELEASE"}))
    return false;
  const bool names_savepoint = tokens.contain(statement, {"SAVEPOINT", "SAVE", "RELEASE", "TO"});
  std::size_t other_words = 0;
  for (std::size_t i = 1; i < statement.end; ++i) {
    other_words +=
        tokens.is_name(i) &&
        !tokens.is_any(i, {"TRANSACTION", "TRAN", "WORK", "TO", "SAVEPOINT", "DEFERRED",
                           "IMMEDIATE", "EXCLUSIVE", "READ", "ONLY", "WRITE", "ISOLATION", "LEVEL",
                           "COMMITTED", "REPEATABLE", "SERIALIZABLE"});
  }
  return other_words <= (names_savepoint ? 1 : 0);
}

struct Batch : Reading {
  // PostgreSQL's lexer is the nearest to standard SQL.
  explicit Batch(std::string source) : lexed(postgresql::lex(text = std::move(source))) {}
  const sql::Tokens& tokens() const override { return lexed.tokens; }

  postgresql::Lexed lexed;
};

class None final : public Engine {
 public:
  explicit None(Caller& caller) : dbms_(caller.session.dbms_name()) {}

  std::shared_ptr<const Reading> read(std::string text, const policy::Settings&) const override {
    const bool kept = !too_long(text);
    auto reading = std::make_shared<Batch>(kept ? std::move(text) : "");
    reading->dialect_known = false;
    reading->transactions_nest = false;
    reading->work = Work::free;
    const sql::Tokens& tokens = reading->tokens();
    auto statements = tokens.split(tokens.all(), ';');
    std::erase_if(statements, [](sql::Range statement) { return statement.empty(); });
    reading->writes = statements.size() > 1 ||
                      !tokens.is_any(0, {"SELECT", "WITH", "VALUES", "SHOW"}) ||
                      tokens.contain(tokens.all(), {"INSERT", "UPDATE", "DELETE", "INTO"});
    reading->statements = statements.size();
    reading->may_return_more = !kept || tokens.contain(tokens.all(), {"CALL", "EXEC", "EXECUTE"});
    if (statements.size() != 1) return reading;
    if (is_metadata(tokens, statements.front(), dbms_)) {
      reading->work = is_ping(tokens, statements.front()) ? Work::ping : Work::metadata;
      reading->writes = false;
    }
    if (!is_transaction_control(tokens, statements.front()) &&
        !is_setting(tokens, statements.front()))
      return reading;

    reading->work = Work::control;
    reading->writes = false;
    auto& steps = reading->transaction_steps;
    if (tokens.is_any(0, {"BEGIN", "START"})) steps.push_back(TransactionStep::begin);
    if (tokens.is_any(0, {"COMMIT", "END"})) steps.push_back(TransactionStep::commit);
    if (tokens.is(0, "ROLLBACK") && !tokens.contain(tokens.all(), {"TO"}))
      steps.push_back(TransactionStep::rollback);
    return reading;
  }

  Price price(const Request&) override { return {}; }

  // SQLite undoes the whole transaction when a write is interrupted. Of others nothing is known.
  bool transaction_survived(const Reading& stopped, const std::stop_token&) override {
    return dbms_ == "MariaDB" || dbms_ == "MySQL" || (dbms_ == "SQLite" && !stopped.writes);
  }

 private:
  std::string dbms_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(Caller& caller) { return std::make_unique<None>(caller); }

}  // namespace costfence::engines::none
