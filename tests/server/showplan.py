"""Writes showplan XML. Its figures are the script's, not an optimizer's."""

import re
from collections import deque
from collections.abc import Iterable
from xml.sax.saxutils import quoteattr

from .script import Rule
from .tsql import WRITES, Statement

NAMESPACE = "http://schemas.microsoft.com/sqlserver/2004/07/showplan"
SEEK_COST = 0.0032831
TABLE_ROWS = 100_000
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
TYPES = {
    "BEGIN": "BEGIN TRANSACTION",
    "COMMIT": "COMMIT TRANSACTION",
    "ROLLBACK": "ROLLBACK TRANSACTION",
    "SAVE": "SAVE TRANSACTION",
    "DROP": "DROP OBJECT",
    "USE": "USE DATABASE",
    "BREAK": "GOTO",
    "CONTINUE": "GOTO",
    **{verb: f"{verb} CURSOR" for verb in ("OPEN", "FETCH", "CLOSE", "DEALLOCATE")},
}
INDEX_KINDS = {"UNIQUE", "CLUSTERED", "NONCLUSTERED", "COLUMNSTORE"}


def statement_type(statement: Statement) -> str | None:
    """None for what has no element in a plan."""
    verb, second, words = statement.verb, statement.word(1), statement.words
    with_query = " WITH QUERY" if "FROM" in words else ""
    if verb in ("IF", "WHILE"):
        return "COND" + with_query
    if verb == "DECLARE" and "CURSOR" in words[:5]:
        return "DECLARE CURSOR"
    if verb in ("DECLARE", "SET") and second.startswith("@"):
        return "ASSIGN" + with_query if "=" in words else None
    if verb == "SELECT":
        if statement.created:
            return "SELECT INTO"
        if with_query:
            return "SELECT"
        return "ASSIGN" if second[:1] == "@" and "=" in words[:3] else "SELECT WITHOUT QUERY"
    if verb == "SET":
        if second == "TRANSACTION":
            return "SET TRANSACTION ISOLATION LEVEL"
        return "SET ON/OFF" if words[-1] in ("ON", "OFF") else "SET COMMAND"
    if verb == "EXEC":
        return "EXECUTE STRING" if second == "(" else "EXECUTE PROC"
    if verb in ("CREATE", "ALTER", "TRUNCATE", "BULK", "BACKUP", "RESTORE"):
        noun = statement.word(3) if second == "OR" else second
        return f"{verb} {'INDEX' if noun in INDEX_KINDS else noun}"
    return TYPES.get(verb, verb)


def element(tag: str, body: str = "", **attributes: object) -> str:
    written = "".join(
        f" {name}={quoteattr(NOT_XML.sub('?', str(value)))}" for name, value in attributes.items()
    )
    return f"<{tag}{written}>{body}</{tag}>"


class Operators:
    """The operator tree of one statement."""

    def __init__(self, statement: Statement, rule: Rule, database: str) -> None:
        self.rule = rule
        self.database = database
        self.tables = [rule.table] if rule.table else statement.tables or ["orders"]
        self.cost = SEEK_COST if rule.cost is None else rule.cost
        self.nodes = 0

    def tree(self) -> str:
        rule, cost = self.rule, self.cost
        shape = rule.shape or ("seek" if rule.cost is None else "scan")
        if shape == "seek":
            return self.read("Clustered Index Seek", cost, 1)
        if shape == "scan":
            return self.read("Clustered Index Scan", cost, TABLE_ROWS)
        if shape == "aggregate":
            scan = self.read("Clustered Index Scan", cost * 0.9, TABLE_ROWS)
            body = element("StreamAggregate", scan)
            return self.operator("Stream Aggregate", "Aggregate", cost, cost * 0.1, 1, body)
        if shape == "cross_join":
            sides = self.read("Clustered Index Scan", cost * 0.1, 4, table=-1)
            sides += self.read("Clustered Index Scan", cost * 0.6, TABLE_ROWS)
            body = element("Warnings", NoJoinPredicate=1)
            body += element("NestedLoops", sides, Optimized=0)
            rows = 4 * TABLE_ROWS
            return self.operator("Nested Loops", "Inner Join", cost, cost * 0.3, rows, body)
        # Under a row goal only the subtree cost is scaled down, not the scan's own I/O and CPU.
        scan = self.read(
            "Clustered Index Scan",
            cost,
            10,
            own=rule.full_cost,
            filtered=shape == "top_filtered",
            EstimateRowsWithoutRowGoal=TABLE_ROWS,
        )
        count = element("ScalarOperator", element("Const", ConstValue="(10)"), ScalarString="(10)")
        body = element("Top", element("TopExpression", count) + scan, RowCount=0, IsPercent=0)
        return self.operator("Top", "Top", cost, 0, 10, body)

    def read(
        self,
        name: str,
        cost: float,
        rows: float,
        *,
        table: int = 0,
        own: float | None = None,
        filtered: bool = False,
        **extra: object,
    ) -> str:
        table_name = self.tables[table]
        body = element(
            "Object",
            Database=f"[{self.database}]",
            Schema=f"[{self.rule.schema}]",
            Table=f"[{table_name}]",
            Index=f"[PK_{table_name}]",
            IndexKind="Clustered",
        )
        if self.rule.key:
            column = element("RangeColumns", element("ColumnReference", Column=self.rule.key))
            keys = element("SeekKeys", element("Prefix", column, ScanType="EQ"))
            body += element("SeekPredicates", element("SeekPredicateNew", keys))
        if filtered:
            test = element("ScalarOperator", element("Const", ConstValue="(1)"), ScalarString="(1)")
            body += element("Predicate", test)
        body = element("IndexScan", body, Ordered=int(name.endswith("Seek")))
        extra["TableCardinality"] = TABLE_ROWS
        return self.operator(name, name, cost, cost if own is None else own, rows, body, **extra)

    def operator(
        self,
        name: str,
        logical: str,
        cost: float,
        own: float,
        rows: float,
        body: str,
        **extra: object,
    ) -> str:
        self.nodes += 1
        return element(
            "RelOp",
            "<OutputList/>" + body,
            NodeId=self.nodes - 1,
            PhysicalOp=name,
            LogicalOp=logical,
            EstimateRows=rows,
            EstimateIO=own * 0.75,
            EstimateCPU=own * 0.25,
            AvgRowSize=40,
            EstimatedTotalSubtreeCost=cost,
            Parallel=0,
            EstimateRebinds=0,
            EstimateRewinds=0,
            **extra,
        )


class Writer:
    def __init__(self, steps: Iterable[tuple[Statement, Rule]], database: str) -> None:
        self.steps = deque(steps)
        self.database = database
        self.count = 0

    def document(self) -> str:
        batch = element("Batch", element("Statements", self.block()))
        body = element("BatchSequence", batch)
        return element("ShowPlanXML", body, xmlns=NAMESPACE, Version="1.564", Build="16.0.1000.6")

    def block(self) -> str:
        parts = []
        while self.steps and self.steps[0][0].verb != "END":
            parts.append(self.statement())
        if self.steps:
            self.steps.popleft()
        return "".join(parts)

    def statement(self) -> str:
        if not self.steps:
            return ""
        statement, rule = self.steps.popleft()
        if statement.verb == "BEGIN" and not statement.word(1).startswith("TRAN"):
            return self.block()
        kind = statement_type(statement)
        if kind is None:
            return ""
        self.count += 1
        head: dict[str, object] = {
            "StatementText": statement.text[:4000],
            "StatementId": self.count,
            "StatementType": kind,
        }
        operators = Operators(statement, rule, self.database)
        reads = kind in WRITES | {"SELECT", "SELECT INTO"} or kind.endswith("WITH QUERY")
        plan = ""
        if rule.shape != "none" and (reads or rule.cost is not None):
            plan = element("QueryPlan", operators.tree())
        if kind.startswith("COND"):
            body = element("Condition", plan) + self.branch("Then")
            if self.steps and self.steps[0][0].verb == "ELSE":
                self.steps.popleft()
                body += self.branch("Else")
            return element("StmtCond", body, **head)
        if kind == "USE DATABASE":
            return element("StmtUseDb", "", **head, Database=f"[{statement.name_at(1)}]")
        if kind == "EXECUTE PROC" and plan:
            inner = element("StmtSimple", plan, StatementType="SELECT")
            name = statement.name_at(3 if statement.word(2) == "=" else 1)
            body = element("StoredProc", element("Statements", inner), ProcName=name)
            return element("StmtSimple", body, **head)
        if kind in ("EXECUTE STRING", "SELECT WITHOUT QUERY") or not plan:
            return element("StmtSimple", "", **head)
        return element("StmtSimple", plan, **head, StatementSubTreeCost=operators.cost)

    def branch(self, tag: str) -> str:
        return element(tag, element("Statements", self.statement()))
