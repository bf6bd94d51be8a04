#include "engines/postgresql/batch.h"
#include "engines/postgresql/copy.h"
#include "properties/properties.h"

namespace costfence::properties {
namespace {

using namespace engines::postgresql;

void require_no_semicolon(std::string_view text, const sql::Value& value) {
  const Lexed lexed = lex(text);
  const Copy copy = copy_query(lexed.tokens, lexed.tokens.all(), {&value, 1}, true);
  require(copy.text.find(';') == std::string::npos, "a copy holds no semicolon");
}

void require_one_literal(const sql::Value& value) {
  const Lexed query = lex("1-?AND b");
  const Copy copy = copy_query(query.tokens, query.tokens.all(), {&value, 1}, true);
  const Lexed lexed = lex(copy.text);
  require(lexed.tokens.size() == query.tokens.size() && lexed.tokens.kind(2) == sql::Kind::string,
          "a value is one literal");
  require(!lexed.unterminated && !lexed.plain_backslash && !lexed.confuses_driver,
          "the driver and the server read a value alike");
}

void require_priced_query(std::string_view text) {
  const auto batch = read_batch(std::string(text) + "\n;TABLE heavy", {});
  const sql::Tokens& tokens = batch->lexed.tokens;
  // In a function's body, it does not run.
  if (batch->unpriced || tokens.contain(tokens.all(), {"ATOMIC"})) return;
  require(batch->work == engines::Work::query && !batch->queries.empty() &&
              batch->queries.back().range.end == tokens.size(),
          "a query is never free");
}

}  // namespace

void postgresql(std::string_view text) {
  for (const auto state : {sql::Value::State::text, sql::Value::State::bytes}) {
    const sql::Value value{.state = state, .data = std::string(text)};
    require_no_semicolon(text, value);
    require_one_literal(value);
  }
  require_priced_query(text);
}

}  // namespace costfence::properties
