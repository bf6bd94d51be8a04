#include "engines/sqlserver/showplan_statement.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "engines/sqlserver/lexer.h"
#include "support/text.h"

namespace costfence::engines::sqlserver {
namespace {

// In both tables, a type that ends in a space stands for all that begin with it.
bool matches(std::string_view pattern, std::string_view type) {
  return pattern.ends_with(' ') ? type.starts_with(pattern) || type == trim(pattern)
                                : type == pattern;
}

struct FreeType {
  std::string_view type;
  Work work = Work::none;
};

// The only statements that cost nothing when they have no plan.
constexpr FreeType free_types[] = {
    {"SELECT WITHOUT QUERY", Work::query},
    {"ASSIGN"},
    {"ASSIGN WITH UDF"},
    {"COND"},
    {"COND WITH UDF"},
    {"PRINT"},
    {"SET "},
    {"USE DATABASE"},
    {"BEGIN TRANSACTION"},
    {"COMMIT "},
    {"ROLLBACK "},
    {"SAVE TRANSACTION"},
    {"BEGIN TRY"},
    {"END TRY"},
    {"BEGIN CATCH"},
    {"END CATCH"},
    {"RETURN"},
    {"RETURN NONE"},
    {"RAISERROR"},
    {"THROW"},
    {"OPEN CURSOR"},
    {"FETCH CURSOR"},
    {"CLOSE CURSOR"},
    {"DEALLOCATE CURSOR"},
    {"CREATE TABLE", Work::definition},
    {"CREATE VIEW", Work::definition},
    {"CREATE/ALTER VIEW", Work::definition},
    {"CREATE/ALTER FUNCTION", Work::definition},
    {"CREATE/ALTER PROCEDURE", Work::definition},
    {"CREATE/ALTER TRIGGER", Work::definition},
    {"DROP ", Work::definition},
    {"TRUNCATE TABLE", Work::definition},
};

struct UnpricedType {
  std::string_view type;
  const char* cause;
  const char* fix;
};

constexpr const char* ask_operator = "ask the database's operator to run it";
constexpr const char* use_sets = "write it as one set-based statement, or send each step by itself";
constexpr const char* index_build = "building an index reads the whole table and has no estimate";

constexpr UnpricedType unpriced_types[] = {
    {"EXECUTE STRING", "SQL built at run time has no plan beforehand", "send the query itself"},
    {"GOTO", "GOTO, BREAK and CONTINUE can repeat statements any number of times", use_sets},
    {"WAITFOR ", "WAITFOR holds the connection for a time that no plan shows",
     "leave it out, and wait in the application"},
    {"CREATE INDEX", index_build, ask_operator},
    {"CREATE COLUMNSTORE INDEX", index_build, ask_operator},
    {"ALTER INDEX", "rebuilding or reorganizing an index has no estimate", ask_operator},
    {"ALTER TABLE", "ALTER TABLE can rewrite or check every row and has no estimate", ask_operator},
    {"CREATE STATISTICS", "building statistics reads the table and has no estimate", ask_operator},
    {"UPDATE STATISTICS", "updating statistics reads the table and has no estimate", ask_operator},
    {"DBCC ", "DBCC commands have no estimate", ask_operator},
    {"BACKUP ", "a backup has no estimate", ask_operator},
    {"RESTORE ", "a restore has no estimate", ask_operator},
    {"BULK INSERT", "the size of a bulk load is not known beforehand",
     "send the rows with INSERT, or ask the database's operator to load them"},
};

constexpr std::size_t max_type_bytes = 40;
// StatementText is cut at 4,000 characters, less a few for its line ends.
constexpr std::size_t possibly_cut_bytes = 3900;

// IF and WHILE have the same type. Their text also holds the comments and declarations before
// them, which can push the keyword past the cut.
bool may_be_loop(std::string_view text) {
  const sql::Tokens tokens = lex(text).tokens;
  return tokens.contain(tokens.all(), {"WHILE"}) ||
         (text.size() >= possibly_cut_bytes && !tokens.contain(tokens.all(), {"IF"}));
}

bool has_plan(pugi::xml_node statement) {
  return statement.child("QueryPlan") || statement.child("Condition").child("QueryPlan") ||
         statement.child("CursorPlan").child("Operation").child("QueryPlan") ||
         statement.child("ReceivePlan").child("Operation").child("QueryPlan");
}

// An encrypted module is listed with no statements.
bool shows_body(pugi::xml_node module) { return module.child("Statements").first_child(); }

bool hides_a_function(pugi::xml_node holder) {
  const auto functions = holder.children("UDF");
  return !std::all_of(functions.begin(), functions.end(), shows_body);
}

// The body is either inside the call, or inside a statement without a type that follows it.
bool shows_called_procedure(pugi::xml_node call) {
  if (shows_body(call.child("StoredProc"))) return true;
  pugi::xml_node next = call.next_sibling();
  if (!next) next = call.parent().next_sibling("Statements").first_child();
  const pugi::xml_node procedure = next.child("StoredProc");
  if (next.attribute("StatementType") || !shows_body(procedure)) return false;

  std::string_view name = procedure.attribute("ProcName").value();
  name = name.substr(0, name.rfind(';'));
  name.remove_prefix(name.find_last_of(".[") + 1);
  if (name.ends_with(']')) name.remove_suffix(1);
  return upper(call.attribute("StatementText").value()).find(upper(name)) != std::string::npos;
}

ShownStatement unpriced(std::string cause, std::string fix) {
  return {Work::query, plan::Advice{std::move(cause), std::move(fix)}};
}

}  // namespace

ShownStatement read_statement(pugi::xml_node statement) {
  const std::string_view element = statement.name();
  const std::string_view type = statement.attribute("StatementType").value();

  if (element == "StmtUseDb") return {};
  if ((element == "StmtCond" || type.starts_with("COND")) &&
      may_be_loop(statement.attribute("StatementText").value())) {
    return unpriced("a WHILE loop runs an unknown number of times", use_sets);
  }
  if (hides_a_function(statement) || hides_a_function(statement.child("Condition"))) {
    return unpriced("the plan does not show the body of a function that it calls",
                    "write the query without that function");
  }
  // The plan of INSERT ... EXEC covers the insert alone.
  if ((type == "EXECUTE PROC" || type == "INSERT EXEC") && !shows_called_procedure(statement)) {
    return unpriced("the plan does not show the body of a procedure that it calls",
                    "send the query itself, or ask the operator to list the procedure under "
                    "allow_procedures");
  }
  if (has_plan(statement)) return {Work::query};
  if (type == "EXECUTE PROC") return {};
  if (type.empty() && (statement.child("UDF") || shows_body(statement.child("StoredProc")))) {
    return {};
  }

  for (const FreeType& free : free_types) {
    if (matches(free.type, type)) return {free.work};
  }
  for (const UnpricedType& known : unpriced_types) {
    if (matches(known.type, type)) return unpriced(known.cause, known.fix);
  }
  return unpriced(fmt::format("the server gave no plan for a statement of type {}",
                              type.empty() ? "unknown" : one_line(type, max_type_bytes)),
                  "send the statements one at a time, as plain SELECT, INSERT, UPDATE or DELETE");
}

}  // namespace costfence::engines::sqlserver
