"""One statement at a time, from pyodbc and SQLAlchemy."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from functools import partial

import pyodbc
import sqlalchemy

from tests.bench.targets import BY_KEY, INSERT, Target, costly, lookup
from tests.bench.timing import Row, Way, compared, interleave
from tests.bench.usual import is_affordable

Send = Callable[[str], object]


class Cursors(ExitStack):
    def open(self, string: str) -> pyodbc.Cursor:
        return self.enter_context(closing(pyodbc.connect(string, autocommit=True))).cursor()


def text_case(target: Target, case: str, text: Callable[[int], str], **ways: Send) -> Row:
    def way(send: Send) -> Way:
        return lambda number: send(text(number))

    chosen = {name: way(send) for name, send in ways.items()}
    return compared(case, interleave(chosen, 500, target.round_trips))


def three_ways(target: Target, bare: Send, usual: Send, fence: Send) -> Iterator[Row]:
    yield text_case(target, "A new statement", lookup, bare=bare, usual=usual, fence=fence)
    yield text_case(target, "A refusal", costly, usual=usual, fence=fence)
    yield text_case(
        target, "A repeated statement", lambda _: lookup(7), bare=bare, usual=usual, fence=fence
    )


def sqlalchemy_rows(target: Target) -> Iterator[Row]:
    def run(engine: sqlalchemy.Engine, sql: str) -> None:
        with engine.connect() as connection, suppress(sqlalchemy.exc.ProgrammingError):
            connection.exec_driver_sql(sql).fetchall()

    def check_and_run(engine: sqlalchemy.Engine, sql: str) -> None:
        with engine.connect() as connection:
            affordable = is_affordable(target, connection.exec_driver_sql, sql)
        if affordable:
            run(engine, sql)

    bare, usual, fence = engines = [
        sqlalchemy.create_engine(
            sqlalchemy.URL.create("mssql+pyodbc", query={"odbc_connect": each})
        )
        for each in (target.bare, target.bare, target.guarded())
    ]
    yield from three_ways(
        target, partial(run, bare), partial(check_and_run, usual), partial(run, fence)
    )
    for engine in engines:
        engine.dispose()


def send(cursor: pyodbc.Cursor, sql: str) -> None:
    with suppress(pyodbc.ProgrammingError):
        cursor.execute(sql).fetchall()


def pyodbc_rows(target: Target) -> Iterator[Row]:
    with Cursors() as cursors:
        bare, usual, planner = (cursors.open(target.bare) for _ in range(3))
        fence = cursors.open(target.guarded())

        def check_and_run(sql: str) -> None:
            if is_affordable(target, usual.execute, sql):
                send(usual, sql)

        yield from three_ways(target, partial(send, bare), check_and_run, partial(send, fence))

        # The least that any check could do: fetch the plan on a second connection, and not read it.
        if target.stand_in:
            planner.execute("SET SHOWPLAN_XML ON")

        def plan_and_run(sql: str) -> None:
            send(planner, sql if target.stand_in else f"EXPLAIN (FORMAT XML) {sql}")
            send(bare, sql)

        case = "A new statement; bare also fetches a plan"
        yield text_case(target, case, lookup, bare=plan_and_run, fence=partial(send, fence))

        def pair(case: str, work: Callable[..., object], rounds: int, *subjects: object) -> Row:
            ways: Mapping[str, Way] = {
                name: partial(work, subject)
                for name, subject in zip(("bare", "fence"), subjects, strict=True)
            }
            return compared(case, interleave(ways, rounds, target.round_trips))

        rounds = 1000 if target.latency else 10_000
        yield pair("Key lookups, new values", look_up, rounds, bare, fence)
        if target.stand_in is None:
            planner.execute("SET plan_cache_mode = force_custom_plan")
            yield pair("The same; bare also plans each value", look_up, rounds, planner, fence)
        yield pair("Inserts, new values", insert, rounds, bare, fence)
        yield pair("Connect, query, disconnect", connect_once, 300, target.bare, target.guarded())
        for policy in ("audited", "budgeted"):
            guarded = cursors.open(target.guarded(policy))
            yield pair(f"A repeated statement, {policy}", repeat, rounds // 2, bare, guarded)

        table = "#mine" if target.stand_in else "pg_temp.mine"
        for cursor in (bare, fence):
            cursor.execute(f"CREATE TABLE {table} (id int)")
        read = partial(fetch_all, f"SELECT id FROM {table}")
        yield pair("A query on a temporary table", read, 200, bare, fence)


def look_up(cursor: pyodbc.Cursor, number: int) -> None:
    cursor.execute(BY_KEY, number).fetchall()


def insert(cursor: pyodbc.Cursor, number: int) -> None:
    cursor.execute(INSERT, number, "note")


def repeat(cursor: pyodbc.Cursor, _: int) -> None:
    cursor.execute(lookup(7)).fetchall()


def fetch_all(sql: str, cursor: pyodbc.Cursor, _: int) -> None:
    cursor.execute(sql).fetchall()


def connect_once(string: str, number: int) -> None:
    with closing(pyodbc.connect(string, autocommit=True)) as connection:
        repeat(connection.cursor(), number)
