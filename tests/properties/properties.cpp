#include "properties/properties.h"

#include <algorithm>
#include <cmath>

#include "engines/sqlserver/batch.h"
#include "engines/sqlserver/literals.h"
#include "engines/sqlserver/showplan.h"
#include "engines/sqlserver/statements.h"
#include "plan/findings.h"
#include "target/connection_string.h"

namespace costfence::properties {
namespace {

using namespace engines::sqlserver;
using sql::Kind;

// The first three bytes choose the state, the type and the size.
sql::Value value_from(std::string_view bytes) {
  const auto take = [&](unsigned choices) {
    const unsigned choice = bytes.empty() ? 0 : static_cast<unsigned char>(bytes.front()) % choices;
    bytes.remove_prefix(std::min<std::size_t>(1, bytes.size()));
    return choice;
  };
  sql::Value value;
  value.state = static_cast<sql::Value::State>(1 + take(3));
  value.type = static_cast<sql::Type>(take(static_cast<unsigned>(sql::Type::table)));
  value.size = take(256);
  if (value.state != sql::Value::State::null) value.data = bytes;
  return value;
}

void require_one_literal(const sql::Tokens& tokens, sql::Range range, const sql::Value& value) {
  if (tokens.is(range.begin, '-')) ++range.begin;
  require(range.end == range.begin + 1, "a value is one token");
  if (tokens.kind(range.begin) == Kind::string) {
    require(string_value(tokens.text(range.begin)) == value.data, "a string keeps its value");
  } else {
    require(tokens.kind(range.begin) == Kind::number || tokens.is(range.begin, "NULL"),
            "that token is a literal");
  }
}

}  // namespace

void lexer(std::string_view text) {
  const Lexed lexed = lex(text);
  const sql::Tokens& tokens = lexed.tokens;
  std::size_t end = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    require(tokens.offset(i) >= end && !tokens.text(i).empty(), "tokens follow one another");
    end = tokens.offset(i) + tokens.text(i).size();
  }
  require(end <= text.size(), "tokens lie inside the text");

  std::size_t next = 0;
  for (const sql::Range statement : split_statements(tokens)) {
    while (next < statement.begin) require(tokens.is(next++, ';'), "no token is left out");
    require(statement.begin == next && !statement.empty(), "statements follow one another");
    next = statement.end;
  }

  const auto batch = read_batch(std::string(text), {});
  for (const Piece& piece : batch->pieces) piece.copy({}, Values::inlined);
  // Appended on a line of its own, a query is priced or refused, unless it joins a definition, a
  // list of permissions or an open comment.
  const std::string longer = std::string(text) + "\n;SELECT * FROM heavy";
  const auto with_query = read_batch(longer, {});
  if (with_query->unpriced || defines_module(with_query->pieces.front().lexed.tokens)) return;
  require(with_query->work == engines::Work::query, "a query is never free");
  require(with_query->pieces.front().copy({}, Values::inlined).ends_with("SELECT * FROM heavy"),
          "a query is never left out of the priced copy");
}

void inlining(std::string_view bytes) {
  const sql::Value value = value_from(bytes);
  if (const auto bare = bare_literal(value)) {
    const Lexed lexed = lex(*bare);
    require(!lexed.unterminated, "a literal closes");
    require_one_literal(lexed.tokens, lexed.tokens.all(), value);
  }

  // No blanks around the marker: a value must not fuse with its neighbours.
  const auto batch = read_batch("SELECT a FROM t WHERE b=1-?AND c=2", {});
  const std::string copy = batch->pieces.front().copy({&value, 1}, Values::inlined);
  const Lexed lexed = lex(copy);
  const sql::Tokens& tokens = lexed.tokens;
  sql::Range inlined{9, tokens.size() - 4};
  require(!lexed.unterminated && tokens.is(inlined.begin - 1, '-') && tokens.is(inlined.end, "AND"),
          "the rest of the statement is unchanged");
  if (tokens.is(inlined.begin, "CAST")) {
    require(tokens.after(inlined.begin + 1) == inlined.end, "a cast is all there is");
    const std::size_t as = tokens.find(inlined, {"AS"});
    require(tokens.text(sql::Range{as + 1, inlined.end - 1}) == type_name(value), "it is the type");
    inlined = {inlined.begin + 2, as};
  }
  require_one_literal(tokens, inlined, value);
}

void connection_string(std::string_view text) {
  target::ConnectionString keys(text);
  require(keys.text() == text, "an untouched string stays as typed");

  const auto password = keys.get("PWD");
  keys.remove("CostFencePolicy");
  keys.set("UID", text);
  const target::ConnectionString again(keys.text());
  require(!again.get("CostFencePolicy"), "a removed key is gone");
  require(again.get("UID") == text, "a value stays a value");
  require(again.get("PWD") == password, "other keys keep their values");
}

void plan_reader(std::string_view bytes) {
  try {
    const plan::Plan plan = read_showplan(std::string(bytes));
    require(std::isfinite(plan.cost) && plan.cost >= 0, "a cost is a number");
    require(!(plan::cost_if_unlucky(plan) < plan.cost), "bad luck makes nothing cheaper");
    plan::key_access(plan);
    const plan::Guidance guidance = plan::guide(plan, 1);
    require(!guidance.advice.fix.empty(), "there is always advice");
    for (const plan::Finding& finding : guidance.findings)
      require(finding.share <= 1, "a share is a part");
  } catch (const plan::Unreadable& error) {
    require(*error.what() != '\0', "an unreadable plan has a reason");
  }
}

}  // namespace costfence::properties
