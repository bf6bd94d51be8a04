#include "engines/sqlserver/batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engines/common_advice.h"
#include "engines/shape.h"
#include "engines/sqlserver/calls.h"
#include "engines/sqlserver/dynamic_sql.h"
#include "engines/sqlserver/edits.h"
#include "engines/sqlserver/statements.h"
#include "engines/sqlserver/unpriced.h"

namespace costfence::engines::sqlserver {
namespace {

using sql::Kind;
using sql::Range;

constexpr std::size_t max_dynamic_depth = 8;
constexpr std::size_t max_pieces = 256;

bool is_temporary(std::string_view name) { return name.starts_with('#'); }

// SQLAlchemy sends this as it first connects, and hides any error. The function is the system's,
// which a plan need not show, as it is named without its schema.
bool is_probe_for_comments(const sql::Tokens& tokens, Range statement) {
  const std::size_t at = statement.begin;
  if (!tokens.is(at, "SELECT") || tokens.text(at + 1) != "1" || !tokens.is(at + 2, "FROM") ||
      !tokens.is(at + 3, "FN_LISTEXTENDEDPROPERTY") || !tokens.is(at + 4, '('))
    return false;
  std::size_t i = at + 5;
  while (tokens.is(i, "DEFAULT") || tokens.is(i, ',')) ++i;
  return tokens.is(i, ')') && i + 1 == statement.end;
}

// Goes through the statements in the order in which they would run, dynamic SQL included.
class Reader {
 public:
  Reader(Batch& batch, std::span<const std::string> allowed_procedures)
      : batch_(batch), allowed_procedures_(allowed_procedures) {}

  void run() {
    enter(batch_.text);
    while (!frames_.empty()) {
      Frame& frame = frames_.back();
      if (frame.next == frame.statements.size()) {
        frames_.pop_back();
        continue;
      }
      ++batch_.statements;
      read_statement(frame.statements[frame.next++]);
    }
  }

  const std::vector<Range>& calls() const { return calls_; }
  // The batch's query, if nothing else in it has a cost.
  std::optional<Range> lone_query() const {
    if (queries_ != 1 || batch_.pieces.size() != 1 || batch_.calls_procedure) return std::nullopt;
    return last_query_;
  }

 private:
  struct Frame {
    Piece& piece;
    std::vector<Range> statements;
    std::size_t next = 0;
    Options options;  // those that the batch has set so far
    bool changed_database = false;
  };

  Piece& piece() { return frames_.back().piece; }
  const sql::Tokens& tokens() { return piece().lexed.tokens; }
  bool outermost() const { return frames_.size() == 1; }

  Piece& enter(std::string_view text) {
    Piece& entered = batch_.pieces.emplace_back(text);
    frames_.push_back(
        {.piece = entered, .options = frames_.empty() ? Options{} : frames_.back().options});
    if (auto advice = too_deep(tokens())) {
      batch_.mark_unpriced(std::move(*advice));
    } else if (entered.lexed.vendor_escape) {
      batch_.mark_unpriced({"--(* starts an ODBC escape, which may hold SQL", "remove it"});
    } else if (entered.lexed.unterminated) {
      // The server will reject it in its own words.
      batch_.mark_unpriced(never_closed());
      needs_plan();
    } else if (defines_module(tokens())) {
      redefines(tokens().all(), Range{0, std::min<std::size_t>(tokens().size(), 9)});
    } else {
      frames_.back().statements = split_statements(tokens());
    }
    return entered;
  }

  void read_statement(Range statement) {
    const std::size_t head = statement.begin;
    const auto is = [&](sql::Words words) { return tokens().is_any(head, words); };
    const bool was_certain = std::exchange(certain_, false);
    note_temp_tables(statement);

    if (auto advice = why_unpriced(tokens(), statement)) {
      batch_.mark_unpriced(std::move(*advice));
      batch_.changes_schema |= is({"CREATE", "ALTER"});
      conditional_ = true;
      if (is({"SETUSER"})) change_session({SessionChange::What::impersonate});
      if (is({"WHILE"}) && may_hide_work(tokens(), statement)) needs_plan(statement);
    } else if (is({"SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE"}) ||
               tokens().is(head, '(')) {
      read_query(statement);
    } else if (is({"EXEC", "EXECUTE"}) && tokens().is(head + 1, "AS")) {
      read_identity_change(statement, SessionChange::What::impersonate, was_certain);
    } else if (is({"REVERT"})) {
      read_identity_change(statement, SessionChange::What::revert, was_certain);
    } else if (is_call(tokens(), statement)) {
      read_call_statement(statement, statement);
    } else if (is({"CREATE", "ALTER", "DROP", "TRUNCATE", "GRANT", "DENY", "REVOKE"})) {
      read_ddl(statement);
    } else {
      if (!read_control(statement, was_certain)) return unknown(statement);
      if (may_take_time(tokens(), statement)) batch_.raise_to(Work::free);
      if (may_hide_work(tokens(), statement)) needs_plan(statement);
    }
  }

  void read_query(Range statement) {
    const sql::Tokens& words = tokens();
    if (is_ping(words, statement)) return batch_.raise_to(Work::ping);
    if (is_probe_for_comments(words, statement)) return batch_.raise_to(Work::metadata);
    batch_.writes |= words.contain(statement, {"INSERT", "UPDATE", "DELETE", "MERGE", "INTO"});
    const std::size_t exec = words.find_outermost(statement, {"EXEC", "EXECUTE"});
    if (exec < statement.end) {
      // The call may be left out of the priced copy, and takes the whole statement with it.
      if (may_hide_work(words, {statement.begin, exec})) return unknown(statement);
      return read_call_statement(statement, {exec, statement.end});
    }

    needs_plan(statement);
    const std::size_t verb =
        words.find_outermost(statement, {"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"});
    std::size_t into = words.find_outermost(statement, {"INTO"}) + 1;
    if (words.is(verb, "SELECT") && into < statement.end) {
      if (const auto name = words.dotted_name(into); !name.empty()) defines(name.back());
    }
  }

  // `call_range` is the statement, or its end where it is INSERT ... EXEC.
  void read_call_statement(Range statement, Range call_range) {
    batch_.may_return_more = true;
    const Call call = read_call(piece(), call_range);
    if (outermost()) calls_.push_back(call_range);
    if (call.executes_string || call.is("sp_executesql")) return read_dynamic(statement, call);
    // Unless the call is all there is to the statement, the server must see it.
    const bool plain = call.well_formed && !may_hide_work(tokens(), call_range);
    if (plain && call.reads_catalog()) {
      batch_.raise_to(statement.begin == call_range.begin ? Work::metadata : Work::free);
    } else if (plain && call.is_session_control()) {
      batch_.raise_to(Work::free);
    } else if (plain && call.is_light_ddl()) {
      redefines(statement, {});
    } else if (plain && call.is_among(allowed_procedures_)) {
      batch_.raise_to(Work::free);
      batch_.calls_procedure = batch_.changes_unseen = batch_.writes = true;
      if (call.is("sp_setapprole")) change_session({SessionChange::What::impersonate});
    } else {
      batch_.calls_procedure = batch_.writes = true;
      return needs_plan(statement);
    }
    piece().omit(statement);
  }

  void read_dynamic(Range statement, const Call& call) {
    const auto has_marker = [&](Range argument) { return tokens().has_marker(argument); };
    if (outermost() && std::ranges::any_of(call.arguments, has_marker)) {
      batch_.text_in_parameters = true;
      return batch_.raise_to(Work::query);
    }
    auto dynamic = read_dynamic_sql(tokens(), call);
    if (!dynamic || may_hide_work(tokens(), {call.arguments.back().end, statement.end})) {
      return batch_.mark_unpriced(text_built_at_run_time());
    }
    if (frames_.size() > max_dynamic_depth || batch_.pieces.size() > max_pieces) {
      return batch_.mark_unpriced(
          {fmt::format("EXEC nests deeper than {}, or occurs more than {} times", max_dynamic_depth,
                       max_pieces),
           "send the queries themselves"});
    }
    piece().omit(statement);
    // other.sys.sp_executesql runs in that database.
    const bool elsewhere = call.name.size() == 3 && !call.name.front().empty();
    const bool after_use = std::ranges::any_of(frames_, &Frame::changed_database);
    Piece& inner = enter(batch_.dynamic_texts.emplace_back(std::move(dynamic->text)));
    if (elsewhere) {
      inner.prelude = fmt::format("USE {}; ", enclose(call.name.front(), '[', ']'));
      inner.acts_when_compiled = frames_.back().changed_database = true;
    }
    supply_parameters(inner, dynamic->parameters);
    stale_ |= after_use;  // pieces are priced apart, so this one would miss the USE
  }

  void read_ddl(Range statement) {
    const sql::Tokens& words = tokens();
    const std::size_t head = statement.begin;
    if (may_hide_work(words, statement)) needs_plan(statement);
    if (words.is(head + 1, "TABLE") && !words.is(head, "ALTER")) {
      std::size_t i = head + (words.spell(head + 2, {"IF", "EXISTS"}) ? 4 : 2);
      for (; i < statement.end; ++i) {
        if (const auto name = words.dotted_name(i); !name.empty()) defines(name.back());
        if (!words.is(i, ',')) break;
      }
      return;
    }
    const bool light =
        !words.is_any(head, {"CREATE", "ALTER"}) ||
        words.is_any(head + 1, {"TABLE", "SCHEMA", "SEQUENCE", "SYNONYM", "TYPE", "ROLE", "USER"});
    if (!light || words.spell(head, {"DROP", "DATABASE"})) return unknown(statement);
    redefines(statement, statement);
    if (!may_hide_work(words, statement)) piece().omit(statement);
  }

  // Returns false if it is no such statement.
  bool read_control(Range statement, bool certain) {
    const sql::Tokens& words = tokens();
    const std::size_t head = statement.begin;
    const auto is = [&](sql::Words choices) { return words.is_any(head, choices); };
    const bool of_transaction = words.is_any(head + 1, {"TRAN", "TRANSACTION", "DISTRIBUTED"});
    if (is({"SET"}) && words.kind(head + 1) == Kind::word) {
      read_options(statement, certain);
    } else if (is({"USE"})) {
      stale_ |= conditional_;  // showplan mode would follow it regardless
      piece().acts_when_compiled = frames_.back().changed_database = true;
      batch_.changes_database |= outermost();
      certain_ = certain;
    } else if (is({"BEGIN"}) && of_transaction) {
      batch_.transaction_steps.push_back(TransactionStep::begin);
    } else if (is({"COMMIT"})) {
      batch_.transaction_steps.push_back(TransactionStep::commit);
    } else if (is({"ROLLBACK"})) {
      const bool to_savepoint = of_transaction && statement.end > head + 2;
      const bool only_on_error = conditional_ && batch_.work > Work::control;
      if (!to_savepoint && !only_on_error) {
        batch_.transaction_steps.push_back(TransactionStep::rollback);
      }
    } else if (is({"OPEN", "FETCH"})) {
      batch_.raise_to(Work::free);  // the cursor was priced when it was declared
    } else if (is({"IF", "BEGIN", "RETURN"})) {
      conditional_ = true;
      branches_ |= is({"IF"}) || words.is(head + 1, "CATCH");
    } else {
      return words.is(head + 1, ':') ||
             is({"SET", "DECLARE", "SAVE", "END", "ELSE", "BREAK", "CONTINUE", "PRINT", "RAISERROR",
                 "THROW", "CLOSE", "DEALLOCATE"});
    }
    return true;
  }

  void read_options(Range statement, bool certain) {
    certain_ = certain;
    const auto options = read_set(tokens(), statement);
    for (const Option& option : options) {
      frames_.back().options.set(option);
      piece().acts_when_compiled |= option.acts_at_parse_time();
      stale_ |= option.sways_estimates() && (!option.value || branches_);
      batch_.sets_xact_abort |= option.name == "XACT_ABORT" && option.value != "OFF";
      change_session({SessionChange::What::option, option, certain});
      if (outermost() &&
          (option.name == "IMPLICIT_TRANSACTIONS" || option.name == "ANSI_DEFAULTS")) {
        batch_.transaction_steps.push_back(option.value == "OFF"
                                               ? TransactionStep::start_explicitly
                                               : TransactionStep::start_implicitly);
      }
    }
    if (std::size_t table = statement.begin + 2; tokens().is(table - 1, "IDENTITY_INSERT")) {
      const auto name = tokens().dotted_name(table);
      if (!name.empty()) pending_names_.push_back(upper(name.back()));
    }
    if (std::ranges::any_of(options, &Option::disturbs_pricing) &&
        !may_hide_work(tokens(), statement)) {
      piece().omit(statement);
    }
  }

  void read_identity_change(Range statement, SessionChange::What what, bool certain) {
    if (may_hide_work(tokens(), statement)) return unknown(statement);
    change_session({what, {}, certain});
    piece().omit(statement);
    stale_ = true;
  }

  // What dynamic SQL sets ends with it.
  void change_session(SessionChange change) {
    if (outermost()) batch_.session_changes.push_back(std::move(change));
  }

  void defines(std::string_view table) {
    batch_.raise_to(Work::free);
    batch_.writes = true;
    batch_.changes_schema |= !is_temporary(table);
    pending_names_.push_back(upper(table));
  }

  // DDL after which the same query can mean other work.
  void redefines(Range statement, Range names) {
    const sql::Tokens& words = tokens();
    batch_.raise_to(Work::free);
    batch_.writes = batch_.changes_schema = true;
    for (std::size_t i = names.begin + 2; i < names.end; ++i) {
      if (words.is_name(i)) pending_names_.push_back(upper(words.name(i)));
    }
    const bool harmless =
        words.is_any(statement.begin, {"GRANT", "DENY", "REVOKE"}) ||
        (words.is(statement.begin, "DROP") &&
         words.is_any(statement.begin + 1, {"VIEW", "PROC", "PROCEDURE", "FUNCTION", "TRIGGER",
                                            "SEQUENCE", "SCHEMA", "TYPE"})) ||
        (words.spell(statement.begin, {"ALTER", "TABLE"}) &&
         !words.contain(statement, {"CONSTRAINT"}));
    stale_ |= !harmless;
  }

  void unknown(Range statement) {
    const Range opening{statement.begin, std::min(statement.begin + 2, statement.end)};
    batch_.mark_unpriced(unknown_statement(tokens().text(opening)));
    needs_plan(statement);  // it may be a slip of the pen, which the server explains better
  }

  void needs_plan(Range statement = {}) {
    batch_.raise_to(Work::query);
    ++queries_;
    last_query_ = statement;
    // A piece is planned under one set of options: those that its first query runs under.
    const Options& options = frames_.back().options;
    if (!std::exchange(piece().needs_plan, true)) piece().options = options;
    stale_ |= !piece().options.covers(options);
    drop_estimate_hints(piece(), statement);
    if (stale_) batch_.mark_unpriced(depends_on_earlier_statement());
    std::ranges::move(std::exchange(pending_names_, {}), std::back_inserter(batch_.defined_names));
  }

  void note_temp_tables(Range statement) {
    const sql::Tokens& words = tokens();
    if (batch_.names_temp_table || words.text(statement).find('#') == std::string_view::npos)
      return;
    for (std::size_t i = statement.begin; i < statement.end; ++i) {
      batch_.names_temp_table |= words.is_name(i) && is_temporary(words.name(i));
    }
  }

  Batch& batch_;
  std::span<const std::string> allowed_procedures_;
  std::deque<Frame> frames_;
  std::vector<Range> calls_;                // in the outermost piece
  std::vector<std::string> pending_names_;  // defined since the last query
  bool certain_ = true;                     // only SET and USE so far
  bool conditional_ = false;
  bool branches_ = false;  // a later statement may run although this one is skipped
  std::size_t queries_ = 0;
  Range last_query_;
  bool stale_ = false;  // a plan made before the batch runs would not be that of a later query
};

}  // namespace

std::shared_ptr<Batch> read_batch(std::string text,
                                  std::span<const std::string> allowed_procedures) {
  auto batch = std::make_shared<Batch>();
  if (auto advice = too_long(text)) {
    batch->mark_unpriced(std::move(*advice));
    return batch;
  }
  batch->text = std::move(text);
  Reader reader(*batch, allowed_procedures);
  reader.run();

  Piece& whole = batch->pieces.front();
  const sql::Tokens& tokens = whole.lexed.tokens;
  const auto markers = tokens.markers();
  batch->markers = markers.size();
  batch->disputed_markers = disputed_markers(tokens, markers);
  // Only the values are filled in, and the result is read afresh.
  if (batch->text_in_parameters) keep_only_call_edits(whole, reader.calls());
  add_marker_edits(whole, markers, reader.calls());
  for (Piece& piece : batch->pieces) piece.sort_edits();
  if (const auto query = reader.lone_query(); query && !batch->text_in_parameters) {
    read_shape(tokens, *query, has_schema, *batch);
  }
  return batch;
}

}  // namespace costfence::engines::sqlserver
