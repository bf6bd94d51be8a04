#include "engines/postgresql/batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "engines/common_advice.h"
#include "engines/postgresql/copy.h"
#include "engines/postgresql/functions.h"
#include "engines/postgresql/session_state.h"
#include "engines/postgresql/statements.h"
#include "engines/shape.h"

namespace costfence::engines::postgresql {
namespace {

using sql::Kind;
using sql::Range;
using Step = TransactionStep;

std::vector<std::string> stored_dotted_name(const sql::Tokens& tokens, std::size_t i) {
  std::vector<std::string> parts{stored_name(tokens, i)};
  while (tokens.is(i + 1, '.')) parts.push_back(stored_name(tokens, i += 2));
  return parts;
}

// U&"..." can spell any name.
bool is_escaped_name(const sql::Tokens& tokens, std::size_t i) {
  return tokens.kind(i) == Kind::quoted_name && tokens.is(i - 1, '&') && tokens.is(i - 2, "U");
}

// Whether the token is a plain string that names one of the server's own settings.
bool names_built_in_setting(const sql::Tokens& tokens, std::size_t i) {
  return tokens.text(i).starts_with('\'') && tokens.is(i + 1, ',') &&
         tokens.text(i).find('.') == std::string_view::npos;
}

class Reader {
 public:
  Reader(Batch& batch, std::span<const std::string> allowed_procedures)
      : batch_(batch),
        tokens_(batch.lexed.tokens),
        markers_(tokens_.markers()),
        allowed_procedures_(allowed_procedures) {
    batch.markers = markers_.size();
  }

  void read(Range statement) {
    const bool may_set = note_mentions(statement);
    if (tokens_.is(statement.begin, "EXPLAIN")) {
      batch_.raise_to(Work::free);
      if (const auto analyzed = analyzed_statement(tokens_, statement);
          analyzed && !analyzed->empty())
        read_work(*analyzed);
    } else if (!read_control(statement)) {
      read_work(statement);
    }
    if (may_set) settings_changed();
    if (has_unpriced_escape(statement)) {
      batch_.mark_unpriced(
          {"the driver rewrites {...} escapes, and only in a query is the result known",
           "write this statement without braces"});
    }
  }

 private:
  bool is(Range statement, sql::Words words) const {
    return tokens_.is_any(statement.begin, words);
  }

  // EXPLAIN {oj ANALYZE} reaches the server as EXPLAIN ANALYZE.
  bool has_unpriced_escape(Range statement) const {
    const Range priced = batch_.queries.empty() ? Range{} : batch_.queries.back().range;
    for (std::size_t i = statement.begin; i < statement.end; ++i) {
      if (tokens_.is(i, '{') && (i < priced.begin || i >= priced.end)) return true;
    }
    return false;
  }

  // Returns whether the statement may change a setting by a function or a view.
  bool note_mentions(Range statement) {
    bool may_set = false;
    for (std::size_t i = statement.begin; i < statement.end; ++i) {
      if (!tokens_.is_name(i) || tokens_.text(i).size() < std::string_view("pg_temp").size())
        continue;
      const std::string name = stored_name(tokens_, i);
      const bool escaped = is_escaped_name(tokens_, i);
      may_set |= escaped || name == "set_config" ||
                 (name == "pg_settings" && is(statement, {"UPDATE", "WITH", "EXPLAIN"}));
      batch_.makes_private_state |=
          escaped || name.starts_with("pg_temp") ||
          (name == "set_config" && !names_built_in_setting(tokens_, i + 2));
    }
    return may_set;
  }

  // Returns false if it is no such statement.
  bool read_control(Range statement) {
    const std::size_t head = statement.begin;
    auto& steps = batch_.transaction_steps;
    if (is(statement, {"BEGIN", "START"})) {
      steps.push_back(Step::begin);
    } else if (is(statement, {"COMMIT", "END"}) ||
               tokens_.spell(head, {"PREPARE", "TRANSACTION"})) {
      if (!tokens_.is(head + 1, "PREPARED")) end_transaction(statement, Step::commit);
    } else if (is(statement, {"ROLLBACK", "ABORT"})) {
      if (!tokens_.contain(statement, {"TO", "PREPARED"}))
        end_transaction(statement, Step::rollback);
      after_transaction_ = true;
      stale_ |= !settings_.empty() || !defined_.empty();
    } else if (is(statement, {"SET", "RESET"})) {
      read_set(statement);
    } else if (is(statement, {"DISCARD"})) {
      batch_.discards_private_state = tokens_.is_any(head + 1, {"ALL"});
      settings_changed();
    } else if (is(statement, {"FETCH", "MOVE"})) {
      batch_.raise_to(Work::free);  // the cursor was priced when it was declared
    } else if (is(statement, {"SHOW"})) {
      batch_.raise_to(Work::metadata);
    } else {
      return is(statement,
                {"SAVEPOINT", "RELEASE", "CLOSE", "DEALLOCATE", "LISTEN", "UNLISTEN", "NOTIFY"});
    }
    return true;
  }

  void end_transaction(Range statement, Step step) {
    batch_.transaction_steps.push_back(step);
    if (tokens_.spell(statement.end - 2, {"AND", "CHAIN"}))
      batch_.transaction_steps.push_back(Step::begin);
    after_transaction_ = true;
    stale_ |= !settings_.empty();
  }

  void read_set(Range statement) {
    std::size_t i = statement.begin + 1;
    if (tokens_.is_any(i, {"SESSION", "LOCAL"}) && !tokens_.is(i + 1, "AUTHORIZATION")) ++i;
    const std::string name = lower(tokens_.name(i));
    const auto is_named = [&](sql::Words names) {
      return std::ranges::find(names, name) != names.end();
    };
    if (is_named({"constraints"})) {
      batch_.raise_to(Work::free);  // it runs the checks that were put off
    } else if (is_named({"client_encoding", "names"}) && is(statement, {"SET"})) {
      const std::string value = lower(tokens_.text(statement.end - 1));
      if (value.find("utf") == std::string::npos) {
        batch_.mark_unpriced(
            {"in another encoding, the server would read statements differently", "keep UTF8"});
      }
    } else if (tokens_.is(i + 1, '.') || name.find('.') != std::string::npos) {
      batch_.changes_settings = batch_.makes_private_state = true;  // row security may read it
      replay(statement, i, name + lower(tokens_.name(i + 2)));
    } else if (is_named({"all", "session", "session_authorization", "standard_conforming_strings",
                         "plan_cache_mode"})) {
      if (!tokens_.is(i + 1, "CHARACTERISTICS")) settings_changed();
    } else if (is_named({"schema", "time"}) || is_mirrored(name)) {
      batch_.changes_settings = true;
      replay(statement, i, name);
    }
  }

  // Later queries of the batch are planned under the same setting.
  void replay(Range statement, std::size_t name_at, const std::string& name) {
    constexpr std::size_t max_setting_bytes = 1024;
    constexpr std::size_t max_settings = 16;
    const Copy setting = copy_query(tokens_, {name_at, statement.end}, {}, true);
    if (is(statement, {"RESET"}) || tokens_.contain(statement, {"DEFAULT", "FROM"}) ||
        setting.variables > 0 || setting.text.size() > max_setting_bytes ||
        settings_.size() >= max_settings) {
      stale_ = true;
    } else {
      settings_[name == "schema" ? "search_path"
                : name == "time" ? "timezone"
                                 : name] = setting.text;
    }
  }

  void settings_changed() { batch_.changes_settings = stale_ = true; }

  void read_work(Range statement) {
    const std::size_t head = statement.begin;
    if (const auto inner = inner_query(tokens_, statement)) {
      // With $1 in it, it is priced at each EXECUTE, by its values.
      bool has_variables = false;
      for (std::size_t i = inner->begin; i < inner->end; ++i)
        has_variables |= tokens_.kind(i) == Kind::variable;
      if (!is(statement, {"PREPARE"}) || !has_variables) add_query(*inner);
      if (is(statement, {"CREATE"})) defines({head, inner->begin});
      if (is(statement, {"PREPARE"})) defined_.insert(stored_name(tokens_, head + 1));
      batch_.raise_to(Work::free);
    } else if (is_light_ddl(tokens_, statement)) {
      defines({head, tokens_.find_outermost(statement, {"AS"})});
    } else if (is(statement, {"COPY"}) && tokens_.is(head + 1, '(')) {
      add_query({head + 2, tokens_.after(head + 1) - 1});
    } else if (is(statement, {"COPY"}) &&
               tokens_.find_outermost(statement, {"FROM"}) == statement.end) {
      std::size_t end = head + (tokens_.is(head + 1, "BINARY") ? 2 : 1);
      const std::size_t begin = end;
      tokens_.dotted_name(end);
      add_query({begin, end}, "TABLE ");
    } else if (auto advice = why_unpriced(tokens_, statement)) {
      read_unpriced(statement, std::move(*advice));
    } else if (is_ping(tokens_, statement)) {
      batch_.raise_to(Work::ping);
    } else {
      add_query(statement);  // if it is none, the server says so in its own words
    }
  }

  void read_unpriced(Range statement, plan::Advice advice) {
    const auto is_called = [&](const std::string& procedure) {
      return stored_dotted_name(lex(procedure).tokens, 0) ==
             stored_dotted_name(tokens_, statement.begin + 1);
    };
    if (is(statement, {"CALL"}) && std::ranges::any_of(allowed_procedures_, is_called)) {
      batch_.raise_to(Work::free);
      batch_.writes = batch_.changes_unseen = true;
    } else {
      batch_.mark_unpriced(std::move(advice));
    }
    batch_.changes_schema |= is(statement, {"CREATE", "ALTER", "DO"});
    batch_.makes_private_state |= is(statement, {"DO", "CALL"});
    if (is(statement, {"DO", "CALL"})) batch_.changes_settings = true;
  }

  void add_query(Range query, std::string prefix = {}) {
    const auto first_marker = std::ranges::lower_bound(markers_, query.begin) - markers_.begin();
    std::string settings;
    for (const auto& [name, setting] : settings_)
      settings += fmt::format("SET LOCAL {}\n; ", setting);
    bool uses_defined = false;
    for (std::size_t i = query.begin; i < query.end && !defined_.empty(); ++i) {
      uses_defined |= is_escaped_name(tokens_, i) ||
                      (tokens_.is_name(i) && defined_.contains(stored_name(tokens_, i)));
    }
    // A statement without parameters keeps its plan, with the costs of the settings it was made
    // under.
    if (is(query, {"EXECUTE"})) settings += "DISCARD PLANS; ";
    batch_.outlasts_transaction |= after_transaction_;
    if (stale_ || uses_defined) batch_.mark_unpriced(depends_on_earlier_statement());
    if (!uses_defined)
      batch_.queries.push_back(
          {query, static_cast<std::size_t>(first_marker), std::move(prefix), std::move(settings)});
    batch_.raise_to(Work::query);
    batch_.executes_prepared |= is(query, {"EXECUTE"});
    batch_.writes |= is(query, {"EXECUTE"}) ||
                     tokens_.contain(query, {"INSERT", "UPDATE", "DELETE", "MERGE", "CALL"});

    for (std::size_t i = query.begin; i < query.end; ++i) {
      if (tokens_.is(i, "INTO") && !tokens_.is_any(i - 1, {"INSERT", "MERGE"})) {
        defines({i - 1, tokens_.find({i, query.end}, {"FROM"})});
        break;
      }
    }
  }

  // `naming` runs from the start of some DDL past the names of what it creates, changes or drops.
  void defines(Range naming) {
    batch_.raise_to(Work::free);
    batch_.writes = true;
    const bool temporary = tokens_.contain({naming.begin, std::min(naming.begin + 5, naming.end)},
                                           {"TEMP", "TEMPORARY"});
    batch_.makes_private_state |= temporary;
    batch_.changes_schema |= !temporary || !is(naming, {"CREATE"});
    if (is(naming, {"GRANT", "REVOKE", "COMMENT", "LOCK", "TRUNCATE"})) return;
    // These change what a query means without its naming them.
    stale_ |= is(naming, {"ALTER"}) ||
              tokens_.contain(naming, {"REPLACE", "INDEX", "SCHEMA", "RULE", "POLICY"});
    for (std::size_t i = naming.begin + 2; i < naming.end; i = tokens_.after(i)) {
      const bool keyword =
          tokens_.is_any(i, {"IF", "NOT", "EXISTS", "TABLE", "VIEW", "AS", "WITH", "ON", "BY",
                             "FOR", "IN", "FROM", "TO", "VALUES", "SET", "DELETE", "DEFAULT"});
      if (tokens_.is_name(i) && !keyword && !tokens_.is(i + 1, '.'))
        defined_.insert(stored_name(tokens_, i));
    }
  }

  Batch& batch_;
  const sql::Tokens& tokens_;
  std::vector<std::size_t> markers_;
  std::span<const std::string> allowed_procedures_;
  std::map<std::string, std::string> settings_;
  std::set<std::string> defined_;
  bool after_transaction_ = false;
  bool stale_ = false;  // a plan made before the batch runs would not be that of a later query
};

}  // namespace

std::shared_ptr<Batch> read_batch(std::string text,
                                  std::span<const std::string> allowed_procedures) {
  auto advice = too_long(text);
  auto batch = std::make_shared<Batch>(advice ? "" : std::move(text));
  batch->transactions_nest = false;
  const sql::Tokens& tokens = batch->lexed.tokens;
  if (advice || (advice = too_deep(tokens))) {
    batch->mark_unpriced(std::move(*advice));
    return batch;
  }
  if (batch->lexed.unterminated) {
    // The server will reject it in its own words.
    batch->mark_unpriced(never_closed());
    batch->queries.push_back({tokens.all()});
  } else {
    Reader reader(*batch, allowed_procedures);
    const auto statements = split_statements(tokens);
    batch->statements = statements.size();
    for (const Range statement : statements) reader.read(statement);
    if (statements.size() == 1 && batch->work == Work::query)
      read_shape(tokens, statements.front(), may_be_costly, *batch);
  }
  // Whether we read these as the server will depends on the session and on what is bound.
  if (!batch->queries.empty() || batch->lexed.plain_backslash || batch->lexed.confuses_driver)
    batch->raise_to(Work::query);
  return batch;
}

}  // namespace costfence::engines::postgresql
