#include "engines/postgresql/explain_expression.h"

#include <algorithm>
#include <vector>

#include "engines/postgresql/lexer.h"

namespace costfence::engines::postgresql {
namespace {

using plan::Term;
using sql::Range;
using Kind = Term::Kind;

// The server puts parentheses round every operation, so there is no precedence to mind.
class Parser {
 public:
  Parser(std::string_view text, const Scope& scope, const std::string& own_alias,
         plan::Expression& terms)
      : tokens_(lex(text.substr(0, max_bytes)).tokens),
        scope_(scope),
        own_alias_(own_alias),
        terms_(terms) {}

  void run() {
    pending_.push_back({tokens_.all()});
    while (!pending_.empty()) {
      const Step step = pending_.back();
      pending_.pop_back();
      if (step.closes) {
        terms_[*step.closes].end = terms_.size();
      } else if (terms_.size() < plan::max_terms) {
        read(unwrapped(step.range));
      }
    }
  }

 private:
  static constexpr std::size_t max_bytes = 8192;

  struct Step {
    Range range;
    std::optional<std::size_t> closes;
  };

  Range unwrapped(Range range) const {
    while (!range.empty() && tokens_.is(range.begin, '(') &&
           tokens_.after(range.begin) >= range.end) {
      range = {range.begin + 1, range.end - (tokens_.is(range.end - 1, ')') ? 1 : 0)};
    }
    return range;
  }

  void add(Kind kind, std::string text, const std::vector<Range>& operands = {},
           plan::Column column = {}) {
    pending_.push_back({{}, terms_.size()});
    terms_.push_back({kind, std::move(text), std::move(column)});
    std::for_each(operands.rbegin(), operands.rend(),
                  [&](Range operand) { pending_.push_back({operand}); });
  }

  // Skips over (...) and [...].
  std::size_t after(std::size_t i) const {
    if (!tokens_.is(i, '[')) return tokens_.after(i);
    while (i < tokens_.size() && !tokens_.is(i, ']')) ++i;
    return i + 1;
  }

  bool is_operator(std::size_t i) const {
    return tokens_.kind(i) == sql::Kind::marker ||
           (tokens_.kind(i) == sql::Kind::symbol &&
            tokens_.text(i).find_first_of("+-*/<>=~!@#%^&|") == 0);
  }

  std::vector<Range> split_at(Range range, sql::Words words) const {
    std::vector<Range> parts{{range.begin, range.end}};
    for (std::size_t i = range.begin; i < range.end; i = after(i)) {
      if (!tokens_.is_any(i, words) && !(tokens_.is(i, ',') && words.size() > 1)) continue;
      parts.back().end = i;
      parts.push_back({i + 1, range.end});
    }
    return parts;
  }

  void read(Range range) {
    if (range.empty() || tokens_.is_any(range.begin, {"NOT", "SUBPLAN", "HASHED", "ARRAY"}))
      return add(Kind::other, "");
    if (tokens_.is(range.begin, "CASE"))
      return add(Kind::other, "CASE", {{range.begin + 2, after(range.begin + 2)}});
    if (const auto parts = split_at(range, {"OR"}); parts.size() > 1)
      return add(Kind::any, "", parts);
    if (const auto parts = split_at(range, {"AND"}); parts.size() > 1)
      return add(Kind::all, "", parts);
    if (const auto parts = split_at(range, {"IS"}); parts.size() > 1) {
      return add(Kind::comparison, tokens_.is(parts[1].begin, "NOT") ? "IS NOT" : "IS", {parts[0]});
    }
    std::optional<std::size_t> cast;
    for (std::size_t i = after(range.begin); i < range.end; i = after(i)) {
      if (is_operator(i)) return read_operation(range, i);
      if (tokens_.is(i, ':') && tokens_.is(i + 1, ':')) cast = i;
    }
    cast ? read_cast(range, *cast) : read_operand(range);
  }

  void read_operation(Range range, std::size_t at) {
    std::size_t end = at;
    while (end < range.end && is_operator(end)) ++end;
    std::string sign(tokens_.text(Range{at, end}));
    const std::vector<Range> operands{{range.begin, at}, {end, range.end}};
    if (tokens_.is_any(end, {"ANY", "ALL"}))
      return add(Kind::comparison, sign == "=" ? "IN" : "NOT IN", {operands[0], {}});
    if (sign.starts_with("->") || sign.starts_with("#>")) return add(Kind::other, sign, operands);
    if (sign.find_first_of("<>=~@&?") == std::string::npos)
      return add(Kind::arithmetic, sign, operands);
    if (sign.starts_with("~~")) sign = sign == "~~" ? "LIKE" : "ILIKE";
    if (sign.starts_with("!~~")) sign = "NOT LIKE";
    add(Kind::comparison, std::move(sign), operands);
  }

  void read_cast(Range range, std::size_t at) {
    const Range operand = unwrapped({range.begin, at});
    const std::string type(tokens_.text(Range{at + 2, range.end}));
    const bool of_name = tokens_.is_name(operand.end - 1) && operand.end - operand.begin <= 3;
    if (of_name && scope_.columns_cast.contains(stored_name(tokens_, operand.end - 1)))
      return add(Kind::cast, type, {operand});
    // varchar becomes text at no cost, and an index serves it all the same.
    if (!of_name || type == "text" || type == "bpchar") return pending_.push_back({operand});
    add(Kind::conversion, type, {operand});
  }

  void read_operand(Range range) {
    const std::size_t first = range.begin;
    const std::string_view text = tokens_.text(first);
    if (tokens_.kind(first) == sql::Kind::string) return add(Kind::constant, unenclose(text));
    if (tokens_.kind(first) == sql::Kind::number) return add(Kind::constant, std::string(text));
    if (!tokens_.is_name(first)) return add(Kind::other, std::string(text));

    std::size_t end = first;
    const auto parts = tokens_.dotted_name(end);
    if (tokens_.is(end, '(')) {
      // Commas, and the words of EXTRACT(year FROM d) and SUBSTRING(s FROM 1 FOR 2).
      auto arguments =
          split_at({end + 1, std::min(tokens_.after(end) - 1, range.end)}, {"FROM", "FOR"});
      if (tokens_.is(first, "EXTRACT") && arguments.size() == 2) {
        add(Kind::function, "EXTRACT", {arguments[1]});
        terms_.push_back({Kind::constant, tokens_.name(arguments[0].begin), {}, terms_.size() + 1});
      } else {
        add(Kind::function, upper(parts.back()), arguments);
      }
    } else if (parts.size() == 1 && tokens_.kind(first) == sql::Kind::word &&
               (text != lower(text) || tokens_.is_any(first, {"true", "false"}))) {
      add(Kind::other, std::string(text));  // NULL, CURRENT_DATE: names with capitals are quoted
    } else {
      const std::string& alias = parts.size() > 1 ? parts[parts.size() - 2] : own_alias_;
      const auto table = scope_.tables.find(alias);
      add(Kind::column, "", {},
          {table != scope_.tables.end() ? table->second : plan::Table{}, alias, parts.back()});
    }
  }

  sql::Tokens tokens_;
  const Scope& scope_;
  const std::string& own_alias_;
  plan::Expression& terms_;
  std::vector<Step> pending_;
};

}  // namespace

void read_expression(std::string_view text, const Scope& scope, const std::string& own_alias,
                     plan::Expression& terms) {
  if (!text.empty()) Parser(text, scope, own_alias, terms).run();
}

std::set<std::string> columns_cast_in(const sql::Tokens& tokens) {
  std::set<std::string> columns;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (!tokens.is_name(i)) continue;
    const std::size_t next = i + (tokens.is(i + 1, ')') ? 2 : 1);
    const std::size_t before = i - (tokens.is(i - 1, '.') ? 3 : 1);
    const bool in_cast = tokens.is(before, '(') && tokens.is(before - 1, "CAST");
    const bool in_date = tokens.is(before, '(') && tokens.is(before - 1, "DATE");
    const bool is_argument = next > i + 1 && tokens.is_name(before - 1) &&
                             !tokens.is_any(before - 1, {"WHERE", "AND", "OR", "ON"});
    if (in_cast || in_date || (tokens.is(next, ':') && tokens.is(next + 1, ':') && !is_argument))
      columns.insert(stored_name(tokens, i));
  }
  return columns;
}

}  // namespace costfence::engines::postgresql
