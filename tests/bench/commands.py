"""Each command of the costfence program, with its start-up."""

import json
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pyodbc

from tests.bench.statements import Cursors
from tests.bench.targets import BUILD, LARGE_PLAN, Target, costly, lookup
from tests.bench.timing import Row, duration, interleave


def timed(case: str, *arguments: object, last: Callable[[], str] | None = None) -> Row:
    """`last` gives one more argument, anew for each run."""

    def run(_: int) -> None:
        words = [BUILD / "bin/costfence", *arguments, *([last()] if last else [])]
        finished = subprocess.run(list(map(str, words)), capture_output=True, text=True)
        assert finished.returncode < 2, finished.stderr

    return [case, duration(interleave({case: run}, 5)[case].median)]


def file_request(cursor: pyodbc.Cursor, number: int) -> str:
    try:
        cursor.execute(costly(number))
    except pyodbc.ProgrammingError as error:
        return str(re.findall(r"approve request (\w+)", error.args[1])[0])
    raise AssertionError("it was not refused")


def with_batch_repeated(plan: bytes, copies: int) -> bytes:
    return re.sub(rb"(?s)<Batch>.*</Batch>", lambda batch: batch[0] * copies, plan)


def rows(target: Target, folder: Path) -> Iterator[Row]:
    yield timed("`--version`", "--version")
    for entries in (10, 1000):
        policy = folder / "large.yaml"
        policy.write_text(json.dumps({"dsns": {f"d{n}": {"max_cost": 1} for n in range(entries)}}))
        yield timed(f"`check`, {entries:,} entries", "check", policy)
    yield timed("`install --dry-run`", "install", "--dsn", target.dsn, "--as", "copy", "--dry-run")
    yield timed("`doctor`", "doctor", "--connect", target.guarded())
    yield timed("`explain --connect`", "explain", "--connect", target.guarded(), lookup(7))
    for copies in (1, 10) if LARGE_PLAN.exists() else ():
        plan = folder / "large.sqlplan"
        plan.write_bytes(with_batch_repeated(LARGE_PLAN.read_bytes(), copies))
        case = f"`explain --plan`, {plan.stat().st_size / 1e6:.2g} MB"
        yield timed(case, "explain", "--plan", plan, "--max-cost", 1)
    for agents in (100, 1000):
        for n in range(agents):
            with Cursors() as cursors:
                string = f"CostFenceAgent=a{n};{target.guarded('budgeted')}"
                cursors.open(string).execute(lookup(7)).fetchall()
        yield timed(f"`budget show`, {agents:,} agents", "budget", "show")

    with Cursors() as cursors:
        asking = cursors.open(target.guarded("with_approvals"))
        waiting: list[str] = []
        for count in (100, 1000):
            waiting += [file_request(asking, n) for n in range(len(waiting), count)]
            yield timed(f"`approvals`, {count:,} waiting", "approvals")
        yield timed("`approve`", "approve", last=waiting.pop)
        yield timed("`deny`", "deny", "--reason", "no", last=waiting.pop)

        audited, log = cursors.open(target.guarded("audited")), folder / "audit.jsonl"
        for count in (10_000, 100_000):
            log.unlink(missing_ok=True)
            for n in range(count):
                audited.execute(lookup(n % 1000)).fetchall()
            yield timed(f"`calibrate`, {count:,} statements", "calibrate", log)
            yield timed(f"`report`, {count:,} statements", "report", log, "-o", folder / "r.html")
