"""What an application would do to price a statement for itself."""

from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree

from tests.bench.targets import Target
from tests.bench.timing import interleave

SHOWPLAN = "{http://schemas.microsoft.com/sqlserver/2004/07/showplan}"


def is_affordable(target: Target, execute: Callable[[str], Any], sql: str) -> bool:
    if target.stand_in is None:
        plan = ElementTree.fromstring(execute(f"EXPLAIN (FORMAT XML) {sql}").fetchall()[0][0])
        return float(plan.findtext(".//{*}Total-Cost", "")) <= target.limit
    execute("SET SHOWPLAN_XML ON")
    plan = ElementTree.fromstring(execute(sql).fetchall()[0][0])
    execute("SET SHOWPLAN_XML OFF")
    statements = plan.iter(f"{SHOWPLAN}StmtSimple")
    return sum(float(each.get("StatementSubTreeCost", 0)) for each in statements) <= target.limit


def parsing_seconds(plan: bytes) -> float:
    return interleave({"parse": lambda _: ElementTree.fromstring(plan)}, 30)["parse"].median
