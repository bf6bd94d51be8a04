"""With engine: none, any driver gets the time limit. SQLite's and MariaDB's stand for the rest."""

import getpass
import os
import socket
import subprocess
import tempfile
from contextlib import suppress

import pyodbc
import pytest

from tests.clients.checks import eventually, refusal
from tests.postgresql.cluster import free_port

STOPPED = 90004
ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) "


@pytest.fixture(scope="module")
def mariadb():
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        os.mkdir(f"{folder}/shop")
        command = ["/usr/sbin/mariadbd", "--no-defaults", f"--datadir={folder}", f"--port={port}"]
        command += ["--bind-address=127.0.0.1", f"--socket={folder}/socket", "--skip-grant-tables"]
        command += [f"--user={getpass.getuser()}", "--innodb-log-file-size=4M", "--log-error=log"]
        server = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)

        def listens():
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return True
            return False

        try:
            eventually(listens, seconds=30)
            yield f"Server=127.0.0.1;Port={port};Database=shop;UID=root"
        finally:
            server.kill()
            server.wait()


class Target:
    def __init__(self, fence, keys, library, shim, slow_read, slow_write):
        self.bare = fence.bare(keys, library)
        self.guarded = fence.guarded(keys, library, shim)
        self.slow_read, self.slow_write = slow_read, slow_write
        self.is_sqlite = "sqlite" in library


@pytest.fixture(params=["sqlite", "mariadb"])
def target(request, fence, tmp_path):
    fence.policy(engine="none", max_seconds=0.5)
    if request.param == "sqlite":
        slow = ENDLESS + "SELECT count(*) FROM r"
        keys = f"Database={tmp_path}/shop.db"
        found = Target(
            fence, keys, "libsqlite3odbc.so", "libcostfencea.so", slow, f"INSERT INTO t {slow}"
        )
    else:
        slow = "SELECT BENCHMARK(1e12, MD5('x'))"  # reports success when it is cancelled
        keys = request.getfixturevalue("mariadb")
        write = "INSERT INTO t SELECT SLEEP(50) FROM t"
        found = Target(fence, keys, "libmaodbc.so", "libcostfence.so", slow, write)
    bare = fence.connect(found.bare)
    bare.execute("DROP TABLE IF EXISTS t")
    bare.execute("CREATE TABLE t (n INTEGER)")
    bare.execute("INSERT INTO t VALUES (1)")
    return found


def committed(fence, target):
    return [n for (n,) in fence.connect(target.bare).execute("SELECT n FROM t ORDER BY n")]


def test_an_unknown_database_needs_the_setting(fence, target):
    fence.policy(max_cost=5)
    with pytest.raises(pyodbc.Error, match="engine: none"):
        fence.connect(target.guarded)


def test_results_and_errors_are_the_drivers_own(fence, target):
    def observe(string):
        cursor = fence.connect(string).cursor()
        rows = cursor.execute("SELECT n, ? AS sent FROM t WHERE n = ?", "é'?", 1).fetchall()
        description = cursor.description
        with pytest.raises(pyodbc.Error) as caught:
            cursor.execute("SELECT nothing_here FROM t")
        tables = [row.table_name for row in cursor.tables(table="t")]
        return [tuple(row) for row in rows], description, caught.value.args, tables

    assert observe(target.guarded) == observe(target.bare)


def test_a_stopped_read_keeps_the_transaction(fence, target):
    connection = fence.connect(target.guarded, autocommit=False)
    connection.execute("INSERT INTO t VALUES (2)")
    message = refusal(connection.cursor(), target.slow_read, native=STOPPED)
    assert "did start" in message
    assert "rolled back" not in message
    connection.commit()
    assert committed(fence, target) == [1, 2]


def test_a_stopped_write_never_loses_earlier_ones_silently(fence, target):
    connection = fence.connect(target.guarded, autocommit=False)
    connection.execute("INSERT INTO t VALUES (2)")
    message = refusal(connection.cursor(), target.slow_write, native=STOPPED)
    assert ("rolled back" in message) == target.is_sqlite
    if target.is_sqlite:
        with pytest.raises(pyodbc.ProgrammingError, match="Not committed"):
            connection.commit()
    connection.execute("INSERT INTO t VALUES (3)")
    connection.commit()
    assert committed(fence, target) == ([1, 3] if target.is_sqlite else [1, 2, 3])


def test_a_stop_between_rows_is_no_end_of_data(fence, target):
    if target.is_sqlite:
        cursor = fence.connect(target.guarded + ";StepAPI=1").execute(ENDLESS + "SELECT n FROM r")
        with pytest.raises(pyodbc.ProgrammingError, match=str(STOPPED)):
            all(True for _ in cursor)
    else:
        sql = "SELECT SLEEP(0.2) FROM seq_1_to_100"
        refusal(fence.connect(target.guarded).cursor(), sql, native=STOPPED)


def test_transaction_control_passes(fence, target):
    connection = fence.connect(target.guarded)
    for sql in ("BEGIN", "INSERT INTO t VALUES (2)", "SAVEPOINT a", "INSERT INTO t VALUES (3)"):
        connection.execute(sql)
    connection.execute("ROLLBACK TO SAVEPOINT a")
    connection.execute("commit;")
    assert committed(fence, target) == [1, 2]


def test_a_commit_that_waits_is_not_cancelled(fence, tmp_path):
    fence.policy(engine="none", max_seconds=0.05)
    keys = f"Database={tmp_path}/busy.db;Timeout=600"
    writer = fence.connect(fence.guarded(keys, "libsqlite3odbc.so", "libcostfencea.so"))
    reader = fence.connect(fence.bare(keys, "libsqlite3odbc.so"))
    reader.execute("CREATE TABLE t (n INTEGER)")
    for sql in ("BEGIN", "SELECT * FROM t"):
        reader.execute(sql)
    for sql in ("BEGIN", "INSERT INTO t VALUES (1)"):
        writer.execute(sql)
    with pytest.raises(pyodbc.Error, match="locked") as caught:
        writer.execute("COMMIT")
    assert "CostFence" not in caught.value.args[1]
