#include "engines/bigquery/batch.h"

#include <algorithm>

#include "engines/common_advice.h"
#include "engines/shape.h"

namespace costfence::engines::bigquery {
namespace {

using sql::Range;

std::optional<TransactionStep> transaction_step(const sql::Tokens& tokens, Range statement) {
  const std::size_t head = statement.begin;
  if (statement.end != head + (tokens.is(head + 1, "TRANSACTION") ? 2 : 1)) return std::nullopt;
  if (tokens.is(head, "BEGIN")) return TransactionStep::begin;
  if (tokens.is(head, "COMMIT")) return TransactionStep::commit;
  return tokens.is(head, "ROLLBACK") ? std::optional(TransactionStep::rollback) : std::nullopt;
}

// An argument can be a subquery, which is billed like any other.
bool calls_allowed_procedure(const sql::Tokens& tokens, Range statement,
                             std::span<const std::string> allowed) {
  if (!tokens.is(statement.begin, "CALL") || tokens.contain(statement, {"SELECT", "FROM", "TABLE"}))
    return false;
  std::string name;
  for (std::size_t i = statement.begin + 1; i < statement.end && !tokens.is(i, '('); ++i)
    name += tokens.name(i);
  return std::ranges::find(allowed, name) != allowed.end();
}

}  // namespace

std::shared_ptr<Batch> read_batch(std::string text,
                                  std::span<const std::string> allowed_procedures) {
  auto advice = too_long(text);
  auto batch = std::make_shared<Batch>(advice ? "" : std::move(text));
  batch->transactions_nest = false;
  if (advice) batch->mark_unpriced(std::move(*advice));
  const sql::Tokens& tokens = batch->lexed;
  auto statements = tokens.split(tokens.all(), ';');
  std::erase_if(statements, [](Range statement) { return statement.empty(); });
  batch->statements = statements.size();
  batch->markers = tokens.markers().size();

  for (const Range statement : statements) {
    const auto is = [&](sql::Words words) { return tokens.is_any(statement.begin, words); };
    if (const auto step = transaction_step(tokens, statement)) {
      batch->transaction_steps.push_back(*step);
    } else if (is_ping(tokens, statement)) {
      batch->raise_to(Work::ping);
    } else if (statements.size() == 1 &&
               calls_allowed_procedure(tokens, statement, allowed_procedures)) {
      batch->raise_to(Work::free);
      batch->writes = batch->changes_unseen = batch->may_return_more = true;
    } else {
      const bool reads = is({"SELECT", "WITH", "FROM"}) || tokens.is(statement.begin, '(');
      const bool query = reads || is({"INSERT", "UPDATE", "DELETE", "MERGE"});
      batch->raise_to(Work::query);
      batch->writes |= !reads;
      batch->only_queries &= query;
      batch->changes_schema |= !query;
    }
  }
  if (statements.size() == 1 && tokens.is(statements.front().begin, "INSERT"))
    read_shape(tokens, statements.front(), has_schema, *batch);
  return batch;
}

}  // namespace costfence::engines::bigquery
