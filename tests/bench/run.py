"""Prints the tables of docs/performance.md. Run it through scripts/bench."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyodbc

from tests.bench import commands, statements, targets, usual, volumes
from tests.bench.targets import BUILD, LARGE_PLAN, Target
from tests.bench.timing import (
    HEAD,
    Row,
    Timing,
    compared,
    duration,
    print_table,
    summary,
)
from tests.clients import drivers

PARTS = ["python", "c", "node", "volumes", "commands"]

# Prints how many kilobytes 100 idle connections take, each after one query.
IDLE = """
import sys, pyodbc
pyodbc.pooling = False
resident = lambda: int(open("/proc/self/statm").read().split()[1]) * 4
before = resident()
connections = [pyodbc.connect(sys.argv[1], autocommit=True) for _ in range(100)]
for n, connection in enumerate(connections):
    connection.execute(f"SELECT id FROM orders WHERE id = {n}").fetchall()
print(resident() - before)
"""


def output(*command: object, **variables: str) -> str:
    words = [str(word) for word in command]
    return subprocess.run(
        words, env=os.environ | variables, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def benchmarks(pattern: str, **variables: str) -> list[dict[str, Any]]:
    options = (f"--benchmark_filter={pattern}", "--benchmark_format=json")
    results = json.loads(output(BUILD / "tests/benchmarks", *options, **variables))["benchmarks"]
    return [each | {"name": each["name"].split("/iterations")[0]} for each in results]


def c_rows(target: Target) -> Iterator[Row]:
    strings = {"BARE": target.bare, "FENCE": target.guarded(), "AUDITED": target.guarded("audited")}
    cases = "^statement" if target.latency else "^(statement|prepare|threads|long_value|fetch)"
    for result in benchmarks(cases, **strings):
        timings = {way: Timing(result[way], result[f"{way}_p99"]) for way in ("bare", "fence")}
        yield compared(result["name"], timings)


def node_rows(target: Target) -> Iterator[Row]:
    modules = str(drivers.ROOT / "tests/programs/node/node_modules")
    script = Path(__file__).with_name("from_node.js")
    cases = json.loads(output("node", script, target.bare, target.guarded(), NODE_PATH=modules))
    for case, times in cases.items():
        yield compared(case, {way: summary(seconds) for way, seconds in times.items()})


def idle_rows(target: Target) -> Iterator[Row]:
    assert target.stand_in
    for name, string in (("Bare", target.bare), ("CostFence", target.guarded())):
        before = len(target.stand_in.record().connections)
        kilobytes = int(output(sys.executable, "-c", IDLE, string))
        yield [
            name,
            str(len(target.stand_in.record().connections) - before),
            f"{kilobytes / 1024:.1f} MB",
        ]


def reading_rows() -> Iterator[Row]:
    parsing = usual.parsing_seconds(LARGE_PLAN.read_bytes()) if LARGE_PLAN.exists() else 0
    for result in benchmarks(
        "^(lex|read)" if parsing else "^(lex|read_text)", PLAN=str(LARGE_PLAN)
    ):
        seconds = result["real_time"] / 1e9
        plan = "plan" in result["name"]
        rate = (
            f"{parsing / seconds:.1f} times ElementTree's"
            if plan
            else f"{result['bytes_per_second'] / 1e6:.0f} MB/s"
        )
        yield [result["name"], duration(seconds), rate]


def budget_rows() -> Iterator[Row]:
    for result in benchmarks("^budgeted"):
        yield [result["name"], duration(result["added_us"] / 1e6)]


def print_tables(target: Target, parts: list[str], folder: Path) -> None:
    def table(client: str, rows: Iterator[Row]) -> None:
        print_table(f"{client}: {target.name}", HEAD, rows)

    if "python" in parts:
        table("pyodbc", statements.pyodbc_rows(target))
    if "python" in parts and target.stand_in:
        table("SQLAlchemy", statements.sqlalchemy_rows(target))
    if "c" in parts:
        table("C", c_rows(target))
    if "node" in parts:
        table("node", node_rows(target))
    if "volumes" in parts and not target.latency:
        table("Volumes", volumes.rows(target))
    if "volumes" in parts and not target.latency and target.stand_in:
        print_table("100 idle connections", ("", "At the server", "Memory"), idle_rows(target))
    if "commands" in parts and not target.latency and not target.stand_in:
        print_table("Commands", ("Command", "Time"), commands.rows(target, folder))


def main(parts: list[str]) -> None:
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"unknown part {min(unknown)}; there are: {' '.join(PARTS)}")
    pyodbc.pooling = False
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(drivers.odbc_environment(folder))
        for serve in (targets.stand_in, targets.postgresql):
            for latency in (targets.LATENCY, 0):
                with serve(folder, latency) as target:
                    print_tables(target, parts, folder)
        if "c" in parts:
            print_table("Reading", ("Case", "Time", "Speed"), reading_rows())
            print_table("Budgets, on an SQLite ledger", ("Case", "Added"), budget_rows())


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
