"""With engine: none, any driver gets the time limit. SQLite's and MariaDB's stand for the rest."""

import pyodbc
import pytest

from tests.clients.checks import STOPPED, refusal
from tests.postgresql.other_databases import ENDLESS, committed


def test_an_unknown_database_needs_the_setting(fence, target):
    fence.policy(max_cost=5)
    name = "SQLite" if target.is_sqlite else "MariaDB"
    with pytest.raises(pyodbc.Error, match=f"'{name}'.*engine: none"):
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
