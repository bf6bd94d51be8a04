"""The cases from pyodbc and SQLAlchemy."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import Any
from xml.etree import ElementTree

import pyodbc
import sqlalchemy

from tests.bench.targets import BY_KEY, INSERT, MANY_ROWS, Target, costly, lookup
from tests.bench.timing import Timing, Way, compared, interleave, summary

SHOWPLAN = "{http://schemas.microsoft.com/sqlserver/2004/07/showplan}"
LONG_VALUES = {
    "A long value sent and fetched": "SELECT CAST(? AS text)",
    "A long value in a filter": "SELECT id FROM orders WHERE id < 9 AND CAST(id AS text) = ?",
}
Execute = Callable[..., Any]


def usual_cost(target: Target, execute: Execute, sql: str) -> float:
    """As an application would find it for itself."""
    if target.server is None:
        plan = ElementTree.fromstring(execute(f"EXPLAIN (FORMAT XML) {sql}").fetchall()[0][0])
        return float(plan.findtext(".//{*}Total-Cost", ""))
    execute("SET SHOWPLAN_XML ON")
    plan = ElementTree.fromstring(execute(sql).fetchall()[0][0])
    execute("SET SHOWPLAN_XML OFF")
    statements = plan.iter(f"{SHOWPLAN}StmtSimple")
    return sum(float(each.get("StatementSubTreeCost", 0)) for each in statements)


def statement_cases(
    target: Target, ways: dict[str, Callable[[str], object]]
) -> Iterator[list[str]]:
    def timed(text: Callable[[int], str], names: list[str]) -> dict[str, Timing]:
        chosen: dict[str, Way] = {
            name: partial(lambda run, n: run(text(n)), ways[name]) for name in names
        }
        return interleave(chosen, 500, target.round_trips)

    yield compared("A new statement", timed(lookup, list(ways)))
    yield compared("A refusal", timed(costly, ["usual", "fence"]))
    yield compared("A repeated statement", timed(lambda _: lookup(7), list(ways)))


def sqlalchemy_rows(target: Target) -> Iterator[list[str]]:
    def engine(string: str) -> sqlalchemy.Engine:
        url = sqlalchemy.URL.create("mssql+pyodbc", query={"odbc_connect": string})
        return sqlalchemy.create_engine(url)

    def run(through: sqlalchemy.Engine, sql: str) -> None:
        with through.connect() as connection, suppress(sqlalchemy.exc.ProgrammingError):
            connection.exec_driver_sql(sql).fetchall()

    def usual(sql: str) -> None:
        with bare.connect() as connection:
            cost = usual_cost(target, connection.exec_driver_sql, sql)
        if cost <= target.limit:
            run(bare, sql)

    bare, fence = engine(target.bare), engine(target.guarded())
    yield from statement_cases(
        target, {"bare": partial(run, bare), "usual": usual, "fence": partial(run, fence)}
    )
    bare.dispose()
    fence.dispose()


def pyodbc_rows(target: Target) -> Iterator[list[str]]:
    with ExitStack() as stack:

        def cursor(string: str) -> pyodbc.Cursor:
            return stack.enter_context(closing(pyodbc.connect(string, autocommit=True))).cursor()

        def run(through: pyodbc.Cursor, sql: str) -> None:
            with suppress(pyodbc.ProgrammingError):
                through.execute(sql).fetchall()

        def usual(sql: str) -> None:
            if usual_cost(target, cursors["bare"].execute, sql) <= target.limit:
                run(cursors["bare"], sql)

        def both(
            case: str, work: Callable[[Any, int], object], rounds: int, on: Any = None
        ) -> list[str]:
            ways: dict[str, Way] = {
                name: partial(work, each) for name, each in (on or cursors).items()
            }
            return compared(case, interleave(ways, rounds, target.round_trips))

        strings = {"bare": target.bare, "fence": target.guarded()}
        cursors = {name: cursor(string) for name, string in strings.items()}
        bare, fence = (partial(run, each) for each in cursors.values())
        yield from statement_cases(target, {"bare": bare, "usual": usual, "fence": fence})

        rounds = 1000 if target.server else 10_000
        yield both("Key lookups, new values", lambda c, n: c.execute(BY_KEY, n).fetchall(), rounds)
        yield both("Inserts, new values", lambda c, n: c.execute(INSERT, n, "note"), rounds)
        yield both("Connect, query, disconnect", connect_once, 200, strings)
        if target.server is None:
            yield both("fast_executemany, 100,000 rows", insert_many, 3)
            yield compared("Fetching 1,000,000 rows", fetch_times(cursors))
            for size in (100_000, 1_000_000):
                for case, sql in LONG_VALUES.items():
                    yield both(f"{case}, {size:,} bytes", partial(with_text, sql, size), 20)
            for columns in (100, 1000):
                wide = f"SELECT {', '.join(['id'] * columns)} FROM orders WHERE id <= 500"
                yield both(f"500 rows of {columns:,} columns", partial(fetch_all, wide), 9)
            teams = {name: [cursor(string) for _ in range(8)] for name, string in strings.items()}
            yield both("8 threads, 8,000 repeated statements", in_threads, 7, teams)


def connect_once(string: str, _: int) -> None:
    with closing(pyodbc.connect(string, autocommit=True)) as connection:
        connection.execute(lookup(7)).fetchall()


def with_text(sql: str, size: int, cursor: pyodbc.Cursor, number: int) -> None:
    cursor.execute(sql, str(number).ljust(size, "x")).fetchall()


def fetch_all(sql: str, cursor: pyodbc.Cursor, _: int) -> None:
    cursor.execute(sql).fetchall()


def insert_many(cursor: pyodbc.Cursor, _: int) -> None:
    cursor.fast_executemany = True
    cursor.executemany(INSERT, [(n, "note") for n in range(100_000)])


def in_threads(team: list[pyodbc.Cursor], _: int) -> None:
    def work(cursor: pyodbc.Cursor) -> None:
        for _ in range(1000):
            cursor.execute(lookup(7)).fetchall()

    with ThreadPoolExecutor(len(team)) as threads:
        list(threads.map(work, team))


def fetch_times(cursors: dict[str, pyodbc.Cursor]) -> dict[str, Timing]:
    """Of fetching alone: psqlODBC has the whole result by the time that executing returns."""
    times: dict[str, list[float]] = {name: [] for name in cursors}
    for _ in range(5):
        for name, cursor in cursors.items():
            cursor.execute(MANY_ROWS)
            start = time.perf_counter()
            for _ in cursor:
                pass
            times[name].append(time.perf_counter() - start)
    return {name: summary(seconds) for name, seconds in times.items()}


def element_tree_seconds(plan: bytes) -> float:
    return interleave({"parse": lambda _: ElementTree.fromstring(plan)}, 30)["parse"].median
