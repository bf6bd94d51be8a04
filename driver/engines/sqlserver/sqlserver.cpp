#include "engines/sqlserver/sqlserver.h"

#include <fmt/core.h>

#include <algorithm>

#include "engines/catalog.h"
#include "engines/common_advice.h"
#include "engines/failures.h"
#include "engines/sqlserver/batch.h"
#include "engines/sqlserver/catalog_query.h"
#include "engines/sqlserver/compile_errors.h"
#include "engines/sqlserver/showplan_mode.h"

namespace costfence::engines::sqlserver {
namespace {

const Batch& as_batch(const Reading& reading) { return static_cast<const Batch&>(reading); }

plan::Plan without_price(plan::Advice why) { return {.unpriced = std::move(why)}; }

class SqlServer final : public Engine {
 public:
  explicit SqlServer(Caller& caller)
      : caller_(caller), home_database_(caller.session.database()), database_(home_database_) {}

  std::shared_ptr<const Reading> read(std::string text,
                                      const policy::Settings& settings) const override {
    return read_batch(std::move(text), settings.allow_procedures);
  }

  std::shared_ptr<const Reading> resolve(const Request& request,
                                         const policy::Settings& settings) const override {
    const Batch& batch = as_batch(request.reading);
    auto resolved = read_batch(batch.pieces.front().copy(request.values, Values::inlined),
                               settings.allow_procedures);
    if (auto advice = marker_dispute(request)) resolved->mark_unpriced(std::move(*advice));
    return resolved;
  }

  std::shared_ptr<const std::string> context(const Reading& reading) override {
    if (needs_caller(as_batch(reading)) || as_batch(reading).disputed_markers) return nullptr;
    recipe();
    return context_;
  }

  Price price(const Request& request) override {
    const Batch& batch = as_batch(request.reading);
    Price price{.shareable = !needs_caller(batch)};
    for (const Piece& piece : batch.pieces) {
      if (piece.needs_plan) price.plan.append(plan_piece(piece, request, price.shareable));
    }
    if (!price.plan.unpriced) price.plan.unpriced = marker_dispute(request);
    price.varies = batch.shape == Shape::key_filter && leaves_its_database(batch, price.plan);
    return price;
  }

  std::shared_ptr<const plan::TableFacts> facts(const plan::Table& table, Seconds patience,
                                                const std::stop_token& stop) override {
    // The catalog connection sees neither temp tables nor uncommitted DDL.
    if (table.database.empty() || table.name.starts_with('#') || caller_.uncommitted_ddl) return {};
    if (!catalog_) catalog_ = catalog_recipe(recipe()->login, "SET LOCK_TIMEOUT 1000");
    return look_up_table(catalog_, table, catalog_query, patience, stop);
  }

  void ran(const Reading& reading, Outcome outcome) override {
    const Batch& batch = as_batch(reading);
    if (batch.changes_database) {
      attributes_changed();
      database_unsettled_ = batch.statements > 1;
    }
    may_have_temp_tables_ |= batch.names_temp_table;
    if (!outcome.succeeded && batch.statements == 1) return;
    for (const SessionChange& change : batch.session_changes) {
      // What a prepared statement sets ends with it, if the driver sent it as a procedure call.
      const bool certain = change.certain && outcome.succeeded && !outcome.prepared &&
                           (!options_.suspension() || change.option.suspends_execution());
      if (change.what == SessionChange::What::impersonate) {
        ++impersonations_;
      } else if (change.what == SessionChange::What::revert) {
        if (certain && impersonations_ > 0) --impersonations_;
      } else {
        const std::string before = options_.script();
        certain ? options_.set(change.option) : options_.perhaps_set(change.option);
        if (options_.script() != before) recipe_.reset();
      }
    }
  }

  void attributes_changed() override {
    database_.reset();
    recipe_.reset();
    catalog_.reset();
  }

  void reset() override {
    options_.reset();
    may_have_temp_tables_ = database_unsettled_ = false;
    database_ = home_database_;  // the driver learns this only with the next reply
    recipe_.reset();
  }

  bool transaction_survived(const Reading& stopped, const std::stop_token& stop) override {
    // A cancel rolls the transaction back under XACT_ABORT, which a procedure may switch on for
    // itself and which is on in every trigger. The driver then begins another without a word.
    const Batch& batch = as_batch(stopped);
    if (batch.sets_xact_abort || batch.calls_procedure) return false;
    const auto results = caller_.session.run(
        "SELECT @@TRANCOUNT, XACT_STATE(), @@OPTIONS & 16384, "
        "(SELECT COUNT(*) FROM sys.triggers WHERE is_disabled = 0)",
        stop);
    const target::Row& state = results.at(0).rows.at(0);
    return state.at(0) != "0" && state.at(1) == "1" && state.at(2) == "0" &&
           (!batch.writes || state.at(3) == "0");
  }

 private:
  static std::optional<plan::Advice> marker_dispute(const Request& request) {
    const auto disputed = as_batch(request.reading).disputed_markers;
    if (request.bound_parameters == 0 || disputed != request.bound_parameters) return std::nullopt;
    return plan::Advice{"the driver and the server may disagree on which ? are parameters",
                        "remove nested comments, and end each -- comment with a line feed"};
  }

  // As through a view or a synonym, which the other database's catalog does not list.
  bool leaves_its_database(const Batch& batch, const plan::Plan& plan) {
    recipe();  // which settles database_
    const auto& name = batch.filtered_table;
    const std::string database = name.size() == 3 ? name.front() : database_.value_or("");
    return batch.changes_database || std::ranges::any_of(plan.nodes, [&](const plan::Node& node) {
             return node.table && !same_letters(node.table->database, database);
           });
  }

  // FreeTDS leaves SQL_USER_NAME empty, so the server is asked.
  std::string user_name(const std::stop_token& stop) {
    if (caller_.observing) return {};
    try {
      return caller_.session.run("SELECT USER_NAME()", stop).at(0).rows.at(0).at(0);
    } catch (const std::exception&) {
      return "this login's database user";  // the connection is busy, or runs nothing
    }
  }

  // Whether the plan depends on state that a side connection cannot have.
  bool needs_caller(const Batch& batch) const {
    return (batch.names_temp_table && may_have_temp_tables_) || caller_.uncommitted_ddl ||
           impersonations_ > 0 || !options_.can_be_mirrored();
  }

  // A procedure can make locks and use temp tables that the text does not show.
  bool may_compile_on_caller(const sql::Error& error) const {
    return is_lock_timeout(error) || wants_identity_insert(error) ||
           (may_have_temp_tables_ && misses_temp_table(error));
  }

  const std::shared_ptr<const target::Recipe>& recipe() {
    if (database_unsettled_ && database_ != caller_.session.database()) attributes_changed();
    if (!recipe_) {
      if (!database_) database_ = caller_.session.database();
      recipe_ = showplan_recipe(side_login(caller_.session, caller_.login), *database_,
                                options_.script());
      context_ = {recipe_, &recipe_->key};
    }
    return recipe_;
  }

  // SET statements in the batch itself have no effect in showplan mode, so they are made first.
  std::shared_ptr<const target::Recipe> recipe_for(const Piece& piece) {
    const auto& usual = recipe();
    if (piece.options.script().empty()) return usual;
    Options options = options_;
    for (const Option& option : piece.options.all()) options.set(option);
    return showplan_recipe(usual->login, database_.value_or(""), options.script());
  }

  Compiled compile(const Piece& piece, const Request& request, Values form, bool& on_side) {
    const std::string text = piece.copy(request.values, form);
    if (on_side) {
      Compiled compiled =
          compile_on_side(recipe_for(piece), text, piece.acts_when_compiled, request.stop);
      const auto* const error = std::get_if<sql::Error>(&compiled);
      on_side = error == nullptr || !may_compile_on_caller(*error);
      if (on_side) return compiled;
    }
    if (caller_.observing) throw NeedsCaller();
    // The batch's own SETs can be made beforehand only on a side connection.
    if (piece.acts_when_compiled || !options_.covers(piece.options)) {
      return without_price(depends_on_earlier_statement());
    }
    if (const auto mode = options_.suspension()) {
      return without_price(
          {fmt::format("it can be priced only on this connection, where {} is on", *mode),
           fmt::format("send SET {} OFF by itself first", *mode)});
    }
    return compile_on_caller(caller_.session, text, request.stop);
  }

  plan::Plan plan_piece(const Piece& piece, const Request& request, bool& on_side) {
    for (const Values form : {Values::inlined, Values::declared}) {
      Compiled compiled = compile(piece, request, form, on_side);
      if (auto* const plan = std::get_if<plan::Plan>(&compiled)) {
        if (form == Values::inlined) return std::move(*plan);
        break;
      }
      const auto& error = std::get<sql::Error>(compiled);
      if (awaits_earlier_statement(error, as_batch(request.reading))) {
        return without_price(depends_on_earlier_statement());
      }
      fail_unless_statements_fault(error, [&] { return user_name(request.stop); });
      if (form == Values::declared || !piece.inlines_values()) throw error;
    }
    return without_price(fails_only_when_inlined());
  }

  Caller& caller_;
  std::string home_database_;
  std::optional<std::string> database_;  // none while it may have changed
  // The driver hears of a USE inside a batch only when the application reads that far.
  bool database_unsettled_ = false;
  Options options_;
  std::size_t impersonations_ = 0;
  bool may_have_temp_tables_ = false;
  std::shared_ptr<const target::Recipe> recipe_;  // null after any of the above has changed
  std::shared_ptr<const std::string> context_;
  std::shared_ptr<const target::Recipe> catalog_;  // null until it is needed
};

}  // namespace

std::unique_ptr<Engine> make_engine(Caller& caller) { return std::make_unique<SqlServer>(caller); }

}  // namespace costfence::engines::sqlserver
