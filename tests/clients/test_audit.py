"""What the audit log holds, and that observe mode changes nothing."""

import json
import os
import re
import subprocess
import sys
import time
from ctypes import c_int

import pyodbc
import pytest

from tests.clients import odbc, shop
from tests.clients.checks import NEVER, STOPPED, UNPRICED, eventually, refusal, refused
from tests.server import Error, Rule

WRITER = """
import sys, pyodbc
connection = pyodbc.connect(sys.argv[1], autocommit=True)
for n in range(int(sys.argv[2])):
    connection.execute(f"/* intent: {n} */ SELECT 1{' ' * 3000}").fetchall()
"""


class Log:
    def __init__(self, box):
        self.box, self.path = box, box.folder / "audit.jsonl"
        self.policy()

    def policy(self, **settings):
        self.box.policy(**{"audit": str(self.path), **settings})

    def events(self, kind=None):
        lines = [line for path in self.files() for line in path.read_text().splitlines()]
        return [event for event in map(json.loads, lines) if kind in (None, event["event"])]

    def files(self):
        return sorted(self.box.folder.glob("audit.jsonl*"))

    def pick(self, kind, *fields):
        return [tuple(event[field] for field in fields) for event in self.events(kind)]


@pytest.fixture
def log(box, server):
    return Log(box)


def test_a_statement_is_checked_and_then_done(box, log):
    cursor = box.connect(box.guarded + ";CostFenceAgent=planner;CostFenceRun=r1").cursor()
    cursor.execute(f"/* Intent: weekly revenue */ {shop.FIRST_FOUR} -- 99")
    (check,) = log.events()
    cursor.fetchall()
    assert log.events()[0] == check
    done = log.events()[1]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", check["time"])
    assert check["cost"] > 0 < check["check_ms"]
    assert check["host"] == os.uname().nodename
    expected = {"v": 1, "event": "check", "dsn": box.dsn, "agent": "planner", "run": "r1"}
    expected |= {"intent": "weekly revenue", "verdict": "allow", "code": None, "limit": shop.LIMIT}
    expected |= {"sql": "SELECT id FROM dbo.orders WHERE id <= ? ORDER BY id", "kind": "read"}
    assert expected.items() <= check.items()
    assert {"v": 1, "id": check["id"], "outcome": "ok", "rows": 4}.items() <= done.items()
    assert log.path.stat().st_mode & 0o007 == 0


def test_refusals_and_errors_have_no_done_event(box, log):
    cursor = box.connect().cursor()
    refusal(cursor, shop.COSTLY)
    refusal(cursor, "WAITFOR DELAY '01:00'", native=UNPRICED)
    with pytest.raises(pyodbc.ProgrammingError):
        cursor.execute(shop.NO_SUCH_TABLE)
    statement = box.statement()
    refused(statement, statement.call("SQLPrepareW", shop.COSTLY, odbc.NTS))
    assert log.pick(None, "verdict", "code", "cost") == [
        ("refuse", 90001, 412),
        ("refuse", 90002, None),
        ("error", None, None),
        ("refuse", 90001, 412),
    ]
    (finding,) = log.events()[0]["findings"]
    assert finding["table"] == "dbo.orders"


def test_each_way_of_ending(box, server, log):
    log.policy(max_seconds=0.3)
    server.add(Rule("UPDATE", row_count=12), Rule("dbo.slow", delay=NEVER))
    server.add(Rule("dbo.broken", run_error=Error(8134, "Divide by zero error encountered.")))
    cursor = box.connect().cursor()
    cursor.execute("UPDATE dbo.orders SET amount = 0 WHERE id = 1")
    with pytest.raises(pyodbc.Error, match="Divide"):
        cursor.execute("SELECT a FROM dbo.broken")
    refusal(cursor, "SELECT a FROM dbo.slow", native=STOPPED)
    cursor.execute(shop.FIRST_FOUR).fetchone()
    cursor.execute(f"{shop.FIRST_FOUR}; {shop.CHEAP}").fetchall()
    assert cursor.nextset()
    cursor.fetchall()
    cursor.close()
    assert log.pick("done", "outcome", "rows") == [
        ("ok", 12),
        ("error", None),
        ("stopped", None),
        ("ok", 1),
        ("ok", 5),
    ]


def test_the_servers_time_counts_and_the_readers_does_not(box, server, log):
    server.add(Rule("dbo.slow", columns=["id int"], rows=[(1,)], delay=0.3))
    cursor = box.connect().execute("SELECT id FROM dbo.slow")
    time.sleep(1.5)
    cursor.fetchall()
    assert 250 < log.events("done")[0]["elapsed_ms"] < 1500


def test_rows_of_a_block_cursor_are_counted(box, log):
    statement = box.statement()
    statement.execute(shop.FIRST_FOUR)
    statement.ok("SQLSetStmtAttrW", odbc.ATTR_ROW_ARRAY_SIZE, 3, 0)
    ids = (c_int * 3)()
    statement.ok("SQLBindCol", 1, odbc.C_SLONG, ids, 4, None)
    while statement.call("SQLFetch") != odbc.NO_DATA:
        pass
    assert log.pick("done", "rows") == [(4,)]


@pytest.mark.parametrize("audit_sql", ["masked", "full"])
def test_values_are_never_written_and_literals_only_on_request(box, server, log, audit_sql):
    log.policy(audit_sql=audit_sql)
    server.add(Rule("secret", cost=412))
    sql = "SELECT a FROM t WHERE a = N'secret1' AND b = 0x5EC4E7 /* secret2 */ AND c = ?"
    refusal(box.connect().cursor(), sql, "bound-secret")
    text = log.path.read_text()
    assert "bound-secret" not in text
    assert "s3cret" not in text
    masked = "SELECT a FROM t WHERE a = ? AND b = ? AND c = ?"
    assert log.pick(None, "sql") == [(sql if audit_sql == "full" else masked,)]


def test_who_is_asking(box, log, monkeypatch):
    box.connect().execute("SELECT 1")
    monkeypatch.setenv("COSTFENCE_AGENT", "from-variable")
    monkeypatch.setenv("COSTFENCE_RUN", "nightly")
    dsn = box.by_dsn(box.add_dsn(box.twin, CostFenceAgent="from-dsn"))
    for string in (box.guarded, dsn, dsn + ";CostFenceAgent=from-string"):
        connection = box.connect(string)
        connection.execute("SELECT 1")
    for run in (42, 0):
        connection.set_attr(19001, run)
        connection.execute("/* CostFenceAgent=root */ SELECT 1")
    assert log.pick("check", "agent", "run") == [
        ("agent", None),
        ("from-variable", "nightly"),
        ("from-dsn", "nightly"),
        ("from-string", "nightly"),
        ("from-string", "42"),
        ("from-string", "nightly"),
    ]


def test_eight_processes_one_killed_while_the_file_rotates(box, log):
    log.policy(audit_max_mb=0.5, audit_sql="full")

    def start(agent, count):
        string = f"{box.guarded};CostFenceAgent={agent}"
        return subprocess.Popen([sys.executable, "-c", WRITER, string, str(count)])

    victim = start("victim", 10**7)
    try:
        eventually(lambda: log.files() and log.files()[0].stat().st_size, seconds=30)
        writers = [start(n, 100) for n in range(7)]
        eventually(lambda: len(log.files()) > 2, seconds=30)
    finally:
        victim.kill()
        victim.wait()
    assert [writer.wait() for writer in writers] == [0] * 7
    box.connect().execute("SELECT 2")

    checks = [event for event in log.events("check") if event["agent"].isdigit()]
    assert sorted((int(e["agent"]), int(e["intent"])) for e in checks) == [
        (agent, n) for agent in range(7) for n in range(100)
    ]
    assert {event["id"] for event in checks} <= {event["id"] for event in log.events("done")}
    assert max(path.stat().st_size for path in log.files()) <= 2**19


def test_an_unwritable_path_fails_the_connect(box, log):
    log.policy(audit=str(box.folder / "missing" / "audit.jsonl"))
    assert "missing/audit.jsonl: No such file" in box.connect_error()


def test_a_full_disk_is_logged_and_loses_no_result(box, log):
    log.policy(audit="/dev/full")
    program = (
        "import sys, pyodbc; print(pyodbc.connect(sys.argv[1]).execute(sys.argv[2]).fetchval())"
    )
    result = box.python(program, box.guarded, shop.CHEAP, COSTFENCE_LOG="stderr")
    assert result.stdout == "7\n"
    assert "No space left on device" in result.stderr


def test_standard_error(box, log):
    log.policy(audit="stderr")
    lines = box.python(WRITER, box.guarded, "1").stderr.splitlines()
    assert [json.loads(line)["event"] for line in lines] == ["check", "done"]


def test_observing_records_and_neither_refuses_nor_stops(box, server, log):
    log.policy(mode="observe", max_seconds=0.05)
    server.add(Rule("dbo.slow", delay=0.3), Rule("dbo.garbled", plan_fault="garbled"))
    statement = box.statement()
    statement.ok("SQLPrepareW", shop.COSTLY, odbc.NTS)
    cursor = box.connect().cursor()
    for sql in (shop.COSTLY, "DBCC CHECKDB", "SELECT a FROM dbo.garbled", "SELECT a FROM dbo.slow"):
        cursor.execute(sql)
        assert len(server.record().ran(re.escape(sql))) == 1
    cursor.close()
    assert log.pick("check", "mode", "verdict", "code") == [
        ("observe", "refuse", 90001),
        ("observe", "refuse", 90002),
        ("observe", "refuse", 90003),
        ("observe", "allow", None),
    ]
    assert log.pick("done", "outcome") == [("ok",)] * 4


@pytest.mark.parametrize("fault", [{"showplan_permission": False}, {"max_connections": 1}])
def test_observing_sends_the_caller_nothing_of_its_own(box, server, log, fault):
    log.policy(mode="observe", max_cost=None)
    connection = box.connect()
    server.configure(**fault)
    start = len(server.record().events)
    sent = ["CREATE TABLE #t (a int)", "SELECT a FROM #t", shop.CHEAP]
    for sql in sent:
        connection.execute(sql).close()
    record = server.record()
    batches = [event for event in record.events[start:] if event.kind == "batch"]
    assert [event.text for event in batches if event.connection == batches[0].connection] == sent
    assert log.pick("check", "verdict", "limit") == [
        ("allow", None),
        ("unknown", None),
        ("refuse", None),
    ]


def test_the_policys_hash_follows_the_switch_to_enforcing(box, log):
    log.policy(mode="observe")
    connection = box.connect()
    connection.execute(shop.COSTLY)
    log.policy(mode="enforce")
    time.sleep(1.1)
    refusal(connection.cursor(), shop.COSTLY)
    assert len(set(log.pick("check", "policy"))) == 2
