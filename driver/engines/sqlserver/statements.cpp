#include "engines/sqlserver/statements.h"

#include "engines/sqlserver/lexer.h"

namespace costfence::engines::sqlserver {
namespace {

bool starts_common_table_expression(const sql::Tokens& tokens, std::size_t i) {
  if (!tokens.is(i, "WITH") || !tokens.is_name(i + 1)) return false;
  const std::size_t as = tokens.is(i + 2, '(') ? tokens.after(i + 2) : i + 2;
  return tokens.is(as, "AS") && tokens.is(as + 1, '(');
}

bool is_label(const sql::Tokens& tokens, std::size_t i) {
  return tokens.kind(i) == sql::Kind::word && tokens.is(i + 1, ':') && !tokens.is(i + 2, ':');
}

bool evaluates_expressions(const sql::Tokens& tokens, sql::Range statement) {
  return tokens.is_any(statement.begin, {"SET", "DECLARE", "IF", "PRINT", "RETURN"});
}

// Follows one statement to its end.
class Scanner {
 public:
  Scanner(const sql::Tokens& tokens, std::size_t begin)
      : tokens_(tokens),
        head_(begin),
        awaits_verb_(tokens.is(begin, "WITH")),
        lists_permissions_(tokens.is_any(begin, {"GRANT", "DENY", "REVOKE"})) {
    note(begin);
  }

  std::size_t end() {
    if (is_label(tokens_, head_)) return head_ + 2;
    std::size_t i = tokens_.after(head_);
    for (; i < tokens_.size() && !tokens_.is(i, ';'); i = tokens_.after(i)) {
      if (starts_call_escape(tokens_, i) && !awaits_rows_) break;
      if (tokens_.is(i, '(')) note_group(i);
      if (tokens_.kind(i) != sql::Kind::word) continue;
      if (starts_common_table_expression(tokens_, i) && !tokens_.is(i - 1, "FOR")) break;
      if (is_label(tokens_, i) || (is_statement_keyword(tokens_, i) && !continues(i))) break;
      note(i);
    }
    return i;
  }

 private:
  bool continues(std::size_t i) const {
    const auto is = [&](sql::Words words) { return tokens_.is_any(i, words); };
    const auto follows = [&](sql::Words words) { return tokens_.is_any(i - 1, words); };
    const auto precedes = [&](sql::Words words) { return tokens_.is_any(i + 1, words); };
    const bool alters = tokens_.is(head_, "ALTER");

    if (lists_permissions_ || follows({"WITH"})) return true;
    if (awaits_verb_ && is({"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"})) return true;
    if (is({"SELECT"}))
      return awaits_rows_ || follows({"UNION", "EXCEPT", "INTERSECT", "FOR"}) ||
             tokens_.spell(i - 2, {"UNION", "ALL"});
    if (is({"EXEC", "EXECUTE"})) return awaits_rows_;
    if (is({"ELSE", "END"})) return open_cases_ > 0;
    if (is({"INSERT", "UPDATE", "DELETE"})) {
      return follows({"THEN", "FOR", "BULK"}) ||
             (alters && follows({"ON"}) && precedes({"CASCADE", "NO", "SET"}));
    }
    if (is({"SET"})) {
      return awaits_set_ || (alters && (follows({"DELETE"}) || tokens_.is(i + 1, '(') ||
                                        tokens_.is(head_ + 1, "DATABASE")));
    }
    if (is({"BULK"})) return follows({"INSERT"});
    if (is({"MERGE"})) return precedes({"JOIN"});
    if (is({"FETCH"})) return follows({"ROW", "ROWS"}) && precedes({"FIRST", "NEXT"});
    if (is({"IF"})) return precedes({"EXISTS"}) && !tokens_.is(i + 2, '(');
    if (is({"ALTER"})) return alters && precedes({"COLUMN"});
    if (is({"DROP"})) return alters && precedes({"COLUMN", "CONSTRAINT", "MEMBER", "PERIOD"});
    return false;
  }

  // The query that INSERT or WITH is waiting for may stand in parentheses.
  void note_group(std::size_t i) {
    if (tokens_.is_any(i - 1, {"AS", "TOP"})) return;
    while (tokens_.is(i, '(')) ++i;
    if (tokens_.is(i, "SELECT")) awaits_rows_ = awaits_verb_ = false;
  }

  void note(std::size_t i) {
    const auto is = [&](sql::Words words) { return tokens_.is_any(i, words); };
    if (is({"CASE"})) ++open_cases_;
    if (is({"END"}) && open_cases_ > 0) --open_cases_;
    if (is({"TO", "FROM"})) lists_permissions_ = false;
    if (lists_permissions_) return;
    if (is({"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"})) awaits_verb_ = false;
    if (is({"INSERT"})) awaits_rows_ = !tokens_.is(i - 1, "BULK") && !tokens_.is(i + 1, "BULK");
    if (is({"SELECT", "VALUES", "EXEC", "EXECUTE"})) awaits_rows_ = false;
    if (is({"UPDATE"})) {
      awaits_set_ =
          !tokens_.is(i - 1, "FOR") && !tokens_.is_any(i + 1, {"STATISTICS", "CASCADE", "NO"});
    }
    if (is({"SET"})) awaits_set_ = false;
  }

  const sql::Tokens& tokens_;
  std::size_t head_;
  bool awaits_verb_;  // after the WITH of a common table expression
  bool lists_permissions_;
  bool awaits_rows_ = false;  // after INSERT
  bool awaits_set_ = false;   // after UPDATE
  std::size_t open_cases_ = 0;
};

}  // namespace

std::vector<sql::Range> split_statements(const sql::Tokens& tokens) {
  std::vector<sql::Range> statements;
  for (std::size_t i = 0; i < tokens.size();) {
    if (tokens.is(i, ';')) {
      ++i;
    } else {
      statements.push_back({i, Scanner(tokens, i).end()});
      i = statements.back().end;
    }
  }
  return statements;
}

bool defines_module(const sql::Tokens& tokens) {
  if (!tokens.is_any(0, {"CREATE", "ALTER"})) return false;
  const std::size_t kind = tokens.spell(1, {"OR", "ALTER"}) ? 3 : 1;
  // The body of these runs to the end of the batch.
  if (tokens.is_any(kind, {"PROC", "PROCEDURE", "FUNCTION", "TRIGGER"})) return true;
  if (!tokens.is(kind, "VIEW")) return false;
  const auto parts = tokens.split(tokens.all(), ';');
  return std::all_of(parts.begin() + 1, parts.end(), [](sql::Range part) { return part.empty(); });
}

bool may_hide_work(const sql::Tokens& tokens, sql::Range statement) {
  const std::size_t head = statement.begin;
  const bool permissions = tokens.is_any(head, {"GRANT", "DENY", "REVOKE"});
  const bool has_own_from = permissions || tokens.is_any(head, {"FETCH", "CREATE"});
  const bool has_own_into = tokens.is_any(head, {"FETCH", "INSERT"});
  const bool evaluates = evaluates_expressions(tokens, statement);
  const std::size_t begin = permissions ? tokens.find(statement, {"TO", "FROM"}) : head;
  for (std::size_t i = begin; i < statement.end; ++i) {
    if (evaluates && tokens.is(i, '(') && tokens.is(i - 2, '.')) return true;
    if (tokens.kind(i) != sql::Kind::word && tokens.kind(i) != sql::Kind::variable) continue;
    if (tokens.is_any(i, {"SELECT", "CONVERSATION"}) || is_odd_word(tokens.text(i)) ||
        (!has_own_from && tokens.is(i, "FROM")) || (!has_own_into && tokens.is(i, "INTO"))) {
      return true;
    }
  }
  return false;
}

bool may_take_time(const sql::Tokens& tokens, sql::Range statement) {
  if (!evaluates_expressions(tokens, statement)) return false;
  for (std::size_t i = statement.begin + 1; i < statement.end; ++i) {
    const bool call = tokens.is_name(i) && tokens.is(i + 1, '(') && !tokens.is(i + 2, ')');
    if (call || tokens.is(i, "LIKE")) return true;
  }
  return false;
}

bool is_call(const sql::Tokens& tokens, sql::Range statement) {
  const std::size_t head = statement.begin;
  if (tokens.is_any(head, {"EXEC", "EXECUTE"}) || starts_call_escape(tokens, head)) return true;
  return head == 0 && tokens.is_name(head) && !is_statement_keyword(tokens, head) &&
         !is_label(tokens, head) && !tokens.is_any(head, {"THROW", "ENABLE", "DISABLE"});
}

bool starts_call_escape(const sql::Tokens& tokens, std::size_t i) {
  if (!tokens.is(i, '{')) return false;
  const bool returns = tokens.kind(i + 1) == sql::Kind::marker && tokens.is(i + 2, '=');
  return tokens.is(i + (returns ? 3 : 1), "CALL");
}

bool is_statement_keyword(const sql::Tokens& tokens, std::size_t i) {
  return tokens.is_any(
      i,
      {"ALTER",    "BACKUP",   "BEGIN",     "BREAK",    "BULK",       "CHECKPOINT", "CLOSE",
       "COMMIT",   "CONTINUE", "CREATE",    "DBCC",     "DEALLOCATE", "DECLARE",    "DELETE",
       "DENY",     "DROP",     "ELSE",      "END",      "EXEC",       "EXECUTE",    "FETCH",
       "GOTO",     "GRANT",    "IF",        "INSERT",   "KILL",       "LINENO",     "MERGE",
       "OPEN",     "PRINT",    "RAISERROR", "READTEXT", "RESTORE",    "RETURN",     "RECONFIGURE",
       "REVERT",   "REVOKE",   "ROLLBACK",  "SAVE",     "SELECT",     "SET",        "SETUSER",
       "SHUTDOWN", "TRUNCATE", "UPDATE",    "USE",      "UPDATETEXT", "WAITFOR",    "WHILE",
       "WRITETEXT"});
}

}  // namespace costfence::engines::sqlserver
