"""Many rows, long values, long statements and many threads, from pyodbc."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pyodbc

from tests.bench.statements import Cursors, fetch_all, repeat
from tests.bench.targets import INSERT, MANY_ROWS, ROWS, Target
from tests.bench.timing import Row, Timing, compared, interleave, summary

LONG_VALUES = {
    "A value sent and fetched": "SELECT CAST(? AS text)",
    "A value in a filter": "SELECT id FROM orders WHERE id < 9 AND CAST(id AS text) = ?",
}


def rows(target: Target) -> Iterator[Row]:
    with Cursors() as cursors:
        bare, fence = cursors.open(target.bare), cursors.open(target.guarded())

        def pair(case: str, work: Callable[[pyodbc.Cursor, int], object], rounds: int) -> Row:
            ways = {"bare": partial(work, bare), "fence": partial(work, fence)}
            return compared(case, interleave(ways, rounds))

        yield pair("`fast_executemany`, 100,000 rows", insert_many, 5)
        teams = {
            name: partial(in_threads, [cursors.open(string) for _ in range(8)])
            for name, string in (("bare", target.bare), ("fence", target.guarded()))
        }
        # Many short rounds, since the scheduler makes some take twice as long as others.
        yield compared("8 threads, 2,000 repeated statements", interleave(teams, 101))
        for size in (100_000, 1_000_000):
            insert = partial(with_text, "INSERT INTO letters VALUES (?)", size)
            yield pair(f"A value inserted, {size:,} bytes", insert, 30)
        if target.stand_in:
            return  # it would only time itself, making the rest

        for case, policy in (("", "plain"), (", row cap", "row_cap"), (", both caps", "both_caps")):
            times = fetch_times(bare=bare, fence=cursors.open(target.guarded(policy)))
            yield compared(f"Fetching {ROWS:,} rows{case}", times)
        for columns in (100, 1000):
            wide = f"SELECT {', '.join(['id'] * columns)} FROM orders WHERE id <= 500"
            yield pair(f"500 rows of {columns:,} columns", partial(fetch_all, wide), 9)
        for count in (100, 1000):
            yield pair(f"An insert of {count:,} rows of values", partial(insert_values, count), 30)
        for count in (5000, 50_000):
            yield pair(f"A new `IN` list of {count:,} numbers", partial(in_list, count), 9)
        for size in (100_000, 1_000_000):
            for case, sql in LONG_VALUES.items():
                yield pair(f"{case}, {size:,} bytes", partial(with_text, sql, size), 30)
        bare.execute("SET plan_cache_mode = force_custom_plan")
        longest = partial(with_text, LONG_VALUES["A value in a filter"], 1_000_000)
        yield pair("The same; bare also plans each value", longest, 30)


def with_text(sql: str, size: int, cursor: pyodbc.Cursor, number: int) -> None:
    if cursor.execute(sql, str(number).ljust(size, "x")).description:
        cursor.fetchall()


def in_list(count: int, cursor: pyodbc.Cursor, number: int) -> None:
    numbers = ", ".join(map(str, range(1, count)))
    cursor.execute(f"SELECT id FROM orders WHERE id IN ({numbers}, {number})").fetchall()


def insert_values(count: int, cursor: pyodbc.Cursor, number: int) -> None:
    cursor.execute(INSERT + ", (?, ?)" * (count - 1), [number, "note"] * count)


def insert_many(cursor: pyodbc.Cursor, _: int) -> None:
    cursor.fast_executemany = True
    cursor.executemany(INSERT, [(n, "note") for n in range(100_000)])


def in_threads(team: list[pyodbc.Cursor], _: int) -> None:
    def work(cursor: pyodbc.Cursor) -> None:
        for number in range(250):
            repeat(cursor, number)

    with ThreadPoolExecutor(len(team)) as threads:
        list(threads.map(work, team))


def fetch_times(**cursors: pyodbc.Cursor) -> dict[str, Timing]:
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
