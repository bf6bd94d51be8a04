#include "engines/postgresql/postgresql.h"

#include <fmt/core.h>

#include <algorithm>

#include "engines/catalog.h"
#include "engines/common_advice.h"
#include "engines/failures.h"
#include "engines/postgresql/batch.h"
#include "engines/postgresql/catalog_query.h"
#include "engines/postgresql/explain_mode.h"
#include "engines/postgresql/session_state.h"

namespace costfence::engines::postgresql {
namespace {

const Batch& as_batch(const Reading& reading) { return static_cast<const Batch&>(reading); }

bool is_in(const Explained& explained, std::initializer_list<std::string_view> states) {
  const auto* const error = std::get_if<sql::Error>(&explained);
  return error != nullptr && std::ranges::any_of(states, [&](std::string_view state) {
           return error->first().state.starts_with(state);
         });
}

std::vector<Subject> subjects_of(const Request& request, bool inline_values) {
  const Batch& batch = as_batch(request.reading);
  std::vector<Subject> subjects;
  for (const Query& query : batch.queries) {
    const auto values = request.values.subspan(std::min(query.first_marker, request.values.size()));
    Copy copy = copy_query(batch.lexed.tokens, query.range, values, inline_values);
    copy.text.insert(0, query.prefix);
    subjects.push_back({query.settings, std::move(copy)});
  }
  return subjects;
}

// VALUES can hold a set-returning function, and a rule can put any statement in an INSERT's place.
bool writes_only_given_rows(const plan::Plan& plan) {
  if (plan.statements != 1 || plan.nodes.size() < 2) return false;
  const plan::Node& source = plan.nodes[1];
  return (source.name == "Result" || source.kind == plan::Kind::constants) && source.rows >= 1 &&
         std::ranges::find(plan.nodes, "ProjectSet", &plan::Node::name) == plan.nodes.end();
}

class PostgreSql final : public Engine {
 public:
  explicit PostgreSql(Caller& caller) : caller_(caller), state_(caller) {}

  std::shared_ptr<const Reading> read(std::string text,
                                      const policy::Settings& settings) const override {
    return read_batch(std::move(text), settings.allow_procedures);
  }

  std::shared_ptr<const std::string> context(const Reading& reading) override {
    const Batch& batch = as_batch(reading);
    if (needs_caller(batch) || batch.lexed.confuses_driver) return nullptr;
    recipe();
    return state_.strings_conform() && !loses_its_setting(batch) ? context_ : nullptr;
  }

  Price price(const Request& request) override {
    const Batch& batch = as_batch(request.reading);
    recipe();
    if (batch.lexed.plain_backslash && !state_.strings_conform()) {
      return {{.unpriced = {
                   {"with standard_conforming_strings off, a backslash changes where a string ends",
                    "write that string as E'...'"}}}};
    }
    // The driver may paste values into the text, at places that the server reads as strings.
    if (batch.lexed.confuses_driver &&
        (request.bound_parameters > 0 || batch.text.find('{') != std::string::npos)) {
      return {{.unpriced = {
                   {"the driver and the server may disagree on where its strings and comments end",
                    "write E'...' with a capital E and on one line, end each -- comment with a "
                    "line feed, "
                    "and quote names that hold $"}}}};
    }
    if (loses_its_setting(batch)) return {{.unpriced = depends_on_earlier_statement()}, false};
    Price price{.shareable = !needs_caller(batch)};
    if (!batch.queries.empty()) price.plan = plan_queries(request, price.shareable);
    price.varies = batch.shape == Shape::plain_insert && !writes_only_given_rows(price.plan);
    return price;
  }

  std::shared_ptr<const plan::TableFacts> facts(const plan::Table& table, Seconds patience,
                                                const std::stop_token& stop) override {
    if (table.schema.starts_with("pg_temp") || caller_.uncommitted_ddl) return {};
    return look_up_table(catalog_recipe(), table, catalog_query, patience, stop);
  }

  void ran(const Reading& reading, Outcome outcome) override {
    const Batch& batch = as_batch(reading);
    if (batch.changes_settings) state_.may_have_changed();
    if (batch.discards_private_state && outcome.succeeded) has_private_state_ = false;
    has_private_state_ |= batch.makes_private_state;
    // With pg_temp first on the search path, a plain CREATE makes a temporary object.
    has_private_state_ |=
        batch.changes_schema &&
        (state_.is_provisional() || state_.script().find("pg_temp") != std::string::npos);
  }

  void attributes_changed() override {
    recipe_.reset();
    catalog_.reset();
  }

  bool transaction_survived(const Reading&, const std::stop_token& stop) override {
    // Depending on Protocol, the driver undid the statement, or everything, or left the transaction
    // failed. One that it begins for this question is younger than the question.
    const auto asked = std::chrono::steady_clock::now();
    const auto results = caller_.session.run(
        "SELECT EXTRACT(epoch FROM pg_catalog.clock_timestamp() - pg_catalog.now())", stop);
    const Seconds age(parse_number(results.at(0).rows.at(0).at(0)).value_or(0));
    return age > std::chrono::steady_clock::now() - asked;
  }

  // With UseDeclareFetch, psqlODBC ignores SQLCancel during a fetch. Behind a pooler the process
  // may be serving someone else by now, so only a fetch from one of the driver's cursors is hit.
  std::function<void()> second_cancel() override {
    const std::string query = fmt::format(
        "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE pid = {} AND state = 'active' "
        "AND query ILIKE '%fetch %\"SQL_CUR%'",
        literal(state_.backend()));
    return [recipe = catalog_recipe(), query] {
      target::finish_on_side(
          recipe, [query](target::Lease& lease) { lease.session.run(query, lease.stop); }, {});
    };
  }

 private:
  bool needs_caller(const Batch& batch) const {
    // A temporary table hides any other of its name.
    return has_private_state_ || batch.executes_prepared || caller_.uncommitted_ddl;
  }

  // Whether a query in it will run after what it would be planned with has been undone.
  bool loses_its_setting(const Batch& batch) const {
    return batch.outlasts_transaction && caller_.in_transaction &&
           (state_.is_provisional() || has_private_state_ || caller_.uncommitted_ddl);
  }

  const std::shared_ptr<const target::Recipe>& recipe() {
    state_.refresh();
    if (!recipe_ || !recipe_->key.ends_with(state_.script())) {
      recipe_ = explain_recipe(side_login(caller_.login), state_.script());
      context_ = {recipe_, &recipe_->key};
    }
    return recipe_;
  }

  const std::shared_ptr<const target::Recipe>& catalog_recipe() {
    if (catalog_) return catalog_;
    return catalog_ = engines::catalog_recipe(
               side_login(caller_.login),
               "SET search_path = pg_catalog; SET default_transaction_read_only = on; SET jit = "
               "off; "
               "SET standard_conforming_strings = on; SET statement_timeout = '5s'");
  }

  Explained explain(const Request& request, bool inline_values, bool& on_side) {
    const auto subjects = subjects_of(request, inline_values);
    if (on_side) {
      Explained explained = explain_on_side(recipe_, subjects, request.stop);
      // A function can make temporary tables, settings and locks that the text does not show.
      on_side = !is_in(explained, {"42P01", "42704", "55P03"});
      if (on_side) return explained;
    }
    if (caller_.observing) throw NeedsCaller();
    return explain_on_caller(caller_, subjects, request.stop);
  }

  plan::Plan plan_queries(const Request& request, bool& on_side) {
    Explained explained = explain(request, true, on_side);
    if (auto* const plan = std::get_if<plan::Plan>(&explained)) return std::move(*plan);
    const sql::Error& error = std::get<sql::Error>(explained);
    if (is_in(explained, {"25006"})) {
      return {.unpriced = {{"a function in it writes while the statement is being planned",
                            "call that function in a statement of its own"}}};
    }
    // Resources, locks, deadlocks.
    if (is_in(explained, {"53", "55P03", "40"})) throw busy_server(error);
    // Bad values and missing names are the same error with parameters.
    if (!request.values.empty() && is_in(explained, {"42"}) &&
        !is_in(explained, {"42P01", "42703", "42501"}) &&
        std::holds_alternative<plan::Plan>(explain(request, false, on_side))) {
      return {.unpriced = fails_only_when_inlined()};
    }
    throw error;
  }

  Caller& caller_;
  SessionState state_;
  bool has_private_state_ = false;  // or may have
  std::shared_ptr<const target::Recipe> recipe_;
  std::shared_ptr<const std::string> context_;
  std::shared_ptr<const target::Recipe> catalog_;  // null until it is needed
};

}  // namespace

std::unique_ptr<Engine> make_engine(Caller& caller) { return std::make_unique<PostgreSql>(caller); }

}  // namespace costfence::engines::postgresql
