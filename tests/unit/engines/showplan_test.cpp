// The fixtures here are written from the showplan schema. real_showplans_test.cpp reads real ones.

#include "engines/sqlserver/showplan.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/text.h"

namespace costfence::engines::sqlserver {
namespace {

using std::string;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

string tag(const string& name, const string& body = "", const string& attributes = "") {
  return fmt::format("<{0} {2}>{1}</{0}>", name, body, attributes);
}

string document(const string& statements) {
  return tag("ShowPlanXML", tag("BatchSequence", tag("Batch", tag("Statements", statements))),
             R"(xmlns="http://schemas.microsoft.com/sqlserver/2004/07/showplan")");
}

string op(const string& name, const string& details, const string& cost = "1",
          const string& more = R"(EstimateRows="1")") {
  return tag("RelOp", "<OutputList/>" + details,
             fmt::format(R"(PhysicalOp="{0}" LogicalOp="{0}" EstimatedTotalSubtreeCost="{1}" {2})",
                         name, cost, more));
}

string object(const string& schema = "dbo", const string& table = "orders") {
  return fmt::format(R"(<Object Database="[shop]" Schema="[{}]" Table="[{}]"/>)", schema, table);
}

string scan(const string& cost = "1", const string& schema = "dbo") {
  return op("Index Scan", tag("IndexScan", object(schema)), cost);
}

string statement(const string& type, const string& body = "", const string& text = "",
                 const string& element = "StmtSimple") {
  return tag(element, body, fmt::format(R"(StatementType="{}" StatementText="{}")", type, text));
}

string query(const string& root) { return statement("SELECT", tag("QueryPlan", root)); }

string module(const string& element, const string& name, const string& statements) {
  return tag(element, tag("Statements", statements), "ProcName='" + name + "'");
}

string condition(const string& text) { return statement("COND", "<Condition/>", text, "StmtCond"); }

plan::Plan read(const string& statements) { return read_showplan(document(statements)); }

string why_unpriced(const string& statements) {
  return read(statements).unpriced.value_or(plan::Advice{"priced"}).cause;
}

TEST(Showplan, SumsEveryRootWhereverItIs) {
  const auto branch = [](const string& name, const string& cost) {
    return tag(name, tag("Statements", query(scan(cost))));
  };
  const auto operation = [](const string& cost) {
    return tag("Operation", tag("QueryPlan", scan(cost)));
  };
  const plan::Plan plan =
      read(query(op("Sort", tag("Sort", scan("0.25")), "1")) +
           statement("COND WITH QUERY",
                     tag("Condition", tag("QueryPlan", scan("2"))) + branch("Then", "4") +
                         branch("Else", "8"),
                     "IF EXISTS", "StmtCond") +
           statement("DECLARE CURSOR", tag("CursorPlan", operation("16") + operation("3.2E+001")),
                     "", "StmtCursor") +
           tag("StmtSimple", module("UDF", "f", query(scan("64")))));
  EXPECT_EQ(plan.cost, 127);
  EXPECT_EQ(plan.unpriced, std::nullopt);
  EXPECT_EQ(plan.nodes.at(0).own_cost, 0.75);
  EXPECT_THAT(plan.nodes.at(0).children, ElementsAre(1));
  EXPECT_EQ(plan.nodes.at(2).parent, std::nullopt);
}

TEST(Showplan, ReadsAnyEncodingWhateverItDeclares) {
  const string xml = R"(<?xml version="1.0" encoding="utf-16"?>)" +
                     document(query(op("Table Scan", tag("TableScan", object("dbo", "é]]&amp;")))));
  const std::u16string wide = u"\uFEFF" + to_utf16(xml);
  for (const string& bytes :
       {xml, "\xEF\xBB\xBF" + xml,
        string(reinterpret_cast<const char*>(wide.data()), wide.size() * 2)}) {
    EXPECT_EQ(read_showplan(bytes).nodes.at(0).table, (plan::Table{"shop", "dbo", "é]&"}));
  }
}

TEST(Showplan, WhatIsNotAWholePlanHasNoPrice) {
  const string whole = document(query(scan()));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THROW(read_showplan(whole.substr(0, size)), plan::Unreadable) << size;
  }
  for (const string& xml : {string("<html/>"), whole + whole, document(""), document(query("")),
                            document(query("<RelOp/>")), document(statement("SELECT", scan())),
                            document(query(scan("1e308")) + query(scan("1e308")))}) {
    EXPECT_THROW(read_showplan(xml), plan::Unreadable) << xml;
  }
  for (const char* cost : {"", "-1", "1,5", "NaN", "INF", "1e999", "cheap"}) {
    EXPECT_THROW(read(query(scan(cost))), plan::Unreadable) << cost;
  }
}

TEST(Showplan, HasLimitsOnSizeButNoneOnDepth) {
  string open;
  string close;
  for (std::size_t i = 1; i < plan::max_operators; ++i) {
    open += "<RelOp><Top>";
    close += "</Top></RelOp>";
  }
  const plan::Plan deep = read(query(op("Top", tag("Top", open + close), "3")));
  EXPECT_EQ(deep.nodes.size(), plan::max_operators);
  EXPECT_EQ(cost_if_unlucky(deep), 3);
  EXPECT_THAT([&] { read(query(op("Top", tag("Top", open + scan() + close)))); },
              ThrowsMessage<plan::Unreadable>(HasSubstr("250000 operators")));
  EXPECT_THAT([] { read_showplan(string(max_showplan_bytes + 1, ' ')); },
              ThrowsMessage<plan::Unreadable>(HasSubstr("64 MB")));
}

TEST(Showplan, OnlyListedTypesAreFreeWithoutAPlan) {
  for (const char* type : {"SELECT WITHOUT QUERY", "ASSIGN", "PRINT", "SET ON/OFF", "THROW",
                           "COMMIT TRANSACTION", "DROP OBJECT", "TRUNCATE TABLE", "OPEN CURSOR"}) {
    EXPECT_EQ(why_unpriced(statement(type)), "priced") << type;
  }
  const std::pair<string, string> cases[] = {
      {"SELECT", "type SELECT"},       {"ASSIGN WITH QUERY", "no plan"},
      {"MULTIPLE PLAN", "no plan"},    {"DECLARE CURSOR", "no plan"},
      {"SETUSER", "no plan"},          {"", "type unknown"},
      {"EXECUTE STRING", "run time"},  {"GOTO", "GOTO"},
      {"CREATE INDEX", "index"},       {"WAITFOR", "WAITFOR"},
      {"BACKUP DATABASE", "a backup"}, {"EXECUTE PROC", "procedure"}};
  for (const auto& [type, cause] : cases) {
    EXPECT_THAT(why_unpriced(query(scan()) + statement(type) + statement("DBCC")),
                HasSubstr(cause));
  }
  EXPECT_THAT(why_unpriced("<SomethingNew/>"), HasSubstr("unknown"));
  EXPECT_TRUE(read("<StmtUseDb Database='[other]'/>").changes_database);
  EXPECT_FALSE(read(query(scan())).changes_database);
}

TEST(Showplan, AProcedureIsPricedOnlyByItsOwnBody) {
  const string body = module("StoredProc", "[dbo].[Report];1", query(scan("7")));
  const string call = statement("EXECUTE PROC", "", "exec report");
  const string holder = tag("StmtSimple", body);
  const std::vector<string> with_body = {statement("EXECUTE PROC", body), call + holder,
                                         call + "</Statements><Statements>" + holder};
  for (const string& shown : with_body) {
    EXPECT_EQ(why_unpriced(shown), "priced");
    EXPECT_EQ(read(shown).cost, 7);
  }
  const std::vector<string> without_body = {
      call + call + holder,
      call + statement("EXECUTE PROC", body),
      statement("EXECUTE PROC", "", "exec other") + holder,
      statement("EXECUTE PROC", module("StoredProc", "encrypted", "")),
      statement("EXECUTE PROC", module("StoredProc", "outer", call)),
      statement("INSERT EXEC", tag("QueryPlan", scan()))};
  for (const string& hidden : without_body) {
    EXPECT_THAT(why_unpriced(hidden), HasSubstr("body of a procedure")) << hidden;
  }
  EXPECT_THAT(why_unpriced(tag("StmtSimple", module("UDF", "f", ""))), HasSubstr("function"));
  EXPECT_THAT(why_unpriced(tag("StmtSimple", module("UDF", "f", condition("WHILE 1=1")))),
              HasSubstr("WHILE"));
}

TEST(Showplan, TellsLoopsFromConditions) {
  for (const string& loop : std::vector<string>{
           "while(1=1)", "DECLARE @i int; /* if /* ' */ */ WHILE @i=0", "-- it's&#13;WHILE 1=1",
           "DECLARE @t TABLE ([a]]'] int) WHILE 1=1", "/* IF " + string(3994, 'x')}) {
    EXPECT_THAT(why_unpriced(condition(loop)), HasSubstr("WHILE")) << loop;
  }
  for (const string& branch :
       std::vector<string>{"IF @while = 'a '' while'", "/* /* */ while */ IF [while] = 1",
                           "-- while&#10;IF 1=1", "IF @a = '" + string(3991, 'x')}) {
    EXPECT_EQ(why_unpriced(condition(branch)), "priced") << branch;
  }
  EXPECT_THAT(why_unpriced(statement("COND WITH QUERY", tag("Condition", tag("QueryPlan", scan())),
                                     "WHILE EXISTS (SELECT 1 FROM t)", "StmtCond")),
              HasSubstr("WHILE"));
}

TEST(Showplan, MetadataIsCatalogsOrOneRowOfConstants) {
  const string catalog = scan("1", "sys");
  const string one = op("Constant Scan", "<ConstantScan/>");
  const string ten = op("Constant Scan", "<ConstantScan/>", "1", "EstimateRows='10'");
  const auto join = [](const string& inputs) {
    return op("Inner Join", tag("NestedLoops", inputs), "2", "EstimateRows='100'");
  };
  const auto function = [](const string& name) {
    return op("Table-valued function",
              tag("TableValuedFunction", "<Object Table='" + name + "'/>"));
  };
  for (const string& yes :
       {statement("SELECT WITHOUT QUERY"), query(one), query(join(ten + catalog)),
        statement("SET ON/OFF") + query(catalog), query(function("[DM_X]"))}) {
    EXPECT_TRUE(read(yes).metadata) << yes;
  }
  const std::vector<string> others = {
      statement("SET ON/OFF"),
      query(ten),
      query(join(catalog + scan())),
      query(catalog) + query(scan()),
      query(catalog) + statement("DROP OBJECT"),
      query(catalog) + statement("EXECUTE STRING"),
      query(join(catalog + join(ten + ten))),
      query(join(catalog + function("[GENERATE_SERIES]"))),
      query(function("[STRING_SPLIT]")),
      query(op("Remote Query", "<RemoteQuery/>")),
      query(op("Insert", tag("Update", object("sys") + catalog))),
      query(op("Lazy Spool", tag("Spool", catalog, "Stack='true'"))),
      query(op("Filter", tag("Filter", catalog + "<UserDefinedFunction FunctionName='f'/>")))};
  for (const string& no : others) {
    EXPECT_FALSE(read(no).metadata) << no;
  }
}

TEST(Showplan, FindsTheScansThatDependOnLuck) {
  const auto unlucky = [](const string& count, const string& predicate) {
    const string input = op("Index Scan", tag("IndexScan", object() + predicate), "1",
                            "EstimateIO='90' EstimateCPU='10'");
    const string top = tag("Top", tag("TopExpression", tag("ScalarOperator", count)) + input);
    return cost_if_unlucky(read(query(op("Top", top))));
  };
  const auto converted = [](const string& value) {
    return tag("Convert", tag("Style") + tag("ScalarOperator", value));
  };
  EXPECT_EQ(unlucky("<Const/>", ""), 1);
  EXPECT_EQ(unlucky(converted("<Const/>"), ""), 1);
  EXPECT_EQ(unlucky("<Const/>", "<Predicate/>"), 100);
  EXPECT_EQ(unlucky(converted("<Identifier/>"), ""), 100);
}

TEST(Showplan, AKeyIsOneRangeOfEqualities) {
  const string prefix = tag(
      "Prefix", tag("RangeColumns", "<ColumnReference Column='a'/><ColumnReference Column='b'/>"),
      "ScanType='EQ'");
  const auto range = [](const string& bounds) {
    return tag("SeekPredicateNew", tag("SeekKeys", bounds));
  };
  const auto seek = [](const string& ranges) {
    return op("Index Seek", tag("IndexScan", object() + tag("SeekPredicates", ranges)));
  };
  const auto update = [](const string& predicate) {
    return op("Update", tag("SimpleUpdate", object() + object() + predicate));
  };
  for (const string& root : {seek(range(prefix)), seek(tag("SeekPredicate", prefix)),
                             update(range(prefix)), update(tag("SeekPredicate", prefix))}) {
    EXPECT_EQ(key_access(read(statement("SET ON/OFF") + query(root))),
              (plan::KeyAccess{{"shop", "dbo", "orders"}, {"a", "b"}}));
  }
  for (const string& root : {seek(range(prefix) + range(prefix)), seek(range("<StartRange/>")),
                             seek(range(prefix + "<EndRange/>")), scan()}) {
    EXPECT_EQ(key_access(read(query(root))), std::nullopt) << root;
  }
}

}  // namespace
}  // namespace costfence::engines::sqlserver
