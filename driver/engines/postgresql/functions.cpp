#include "engines/postgresql/functions.h"

#include "engines/postgresql/lexer.h"

namespace costfence::engines::postgresql {
namespace {

template <class Test>
bool any_call(std::string_view text, Test test) {
  const sql::Tokens tokens = lex(text).tokens;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens.is_name(i) && tokens.is(i + 1, '(') && test(tokens, i)) return true;
  }
  return false;
}

bool is_builtin(const sql::Tokens& tokens, std::size_t i, sql::Words names) {
  return (!tokens.is(i - 1, '.') || stored_name(tokens, i - 2) == "pg_catalog") &&
         std::ranges::find(names, stored_name(tokens, i)) != names.end();
}

}  // namespace

bool calls_only_harmless(std::string_view text) {
  const sql::Words harmless = {// Syntax and types.
                               "select", "values", "and", "or", "not", "in", "cast", "coalesce",
                               "char", "character", "varchar", "varying", "numeric", "decimal",
                               // Facts about the server and the session.
                               "version", "now", "current_schema", "current_schemas",
                               "current_database", "current_setting", "pg_backend_pid",
                               "pg_client_encoding", "getdatabaseencoding", "pg_is_in_recovery"};
  return !any_call(text, [&](const sql::Tokens& tokens, std::size_t i) {
    return !is_builtin(tokens, i, harmless);
  });
}

bool may_be_costly(const sql::Tokens& tokens, std::size_t i) {
  const sql::Words scalar = {
      // Syntax.
      "all", "and", "any", "between", "case", "cast", "conflict", "else", "from", "in", "like",
      "not", "or", "returning", "row", "then", "values", "varying", "when", "where", "zone",
      // Choices and numbers.
      "coalesce", "greatest", "least", "nullif", "abs", "ceil", "floor", "mod", "power", "round",
      "trunc",
      // Text and bytes.
      "btrim", "chr", "concat", "concat_ws", "convert_from", "convert_to", "decode", "encode",
      "format", "initcap", "left", "length", "lower", "lpad", "ltrim", "md5", "regexp_replace",
      "replace", "right", "rpad", "rtrim", "sha256", "split_part", "substr", "substring", "to_char",
      "to_number", "to_tsvector", "trim", "upper",
      // Times, and values that are new each time.
      "clock_timestamp", "date", "date_trunc", "extract", "gen_random_uuid", "make_date",
      "make_interval", "nextval", "now", "statement_timestamp", "timezone", "to_date",
      "to_timestamp",
      // Arrays, ranges, JSON and points, with those of PostGIS.
      "array_append", "array_cat", "array_remove", "string_to_array", "daterange", "int4range",
      "int8range", "numrange", "tsrange", "tstzrange", "json_build_object", "jsonb_build_object",
      "jsonb_set", "to_json", "to_jsonb", "point", "st_geogfromtext", "st_geomfromewkb",
      "st_geomfromewkt", "st_geomfromgeojson", "st_geomfromtext", "st_geomfromwkb", "st_makepoint",
      "st_point", "st_setsrid", "st_transform"};
  const bool is_type = tokens.is(i - 1, "AS") || (tokens.is(i - 1, ':') && tokens.is(i - 2, ':'));
  return !is_type && !is_builtin(tokens, i, scalar);
}

bool calls_busy_builtin(std::string_view text) {
  const sql::Words beginnings = {"pg_sleep",  "pg_advisory", "pg_try_advisory", "pg_terminate",
                                 "pg_cancel", "pg_read_",    "pg_logical_",     "dblink",
                                 "nextval",   "setval",      "ts_stat"};
  return any_call(text, [&](const sql::Tokens& tokens, std::size_t i) {
    const std::string name = stored_name(tokens, i);
    return name.find("_to_xml") != std::string::npos ||
           std::ranges::any_of(beginnings, [&](auto start) { return name.starts_with(start); });
  });
}

}  // namespace costfence::engines::postgresql
