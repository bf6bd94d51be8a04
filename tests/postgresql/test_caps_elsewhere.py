"""Caps, and what is free of them, on real PostgreSQL, SQLite and MariaDB."""

import arrow_odbc
import pytest

from tests.clients.checks import cut_short
from tests.postgresql.other_databases import committed
from tests.postgresql.yard import OPTIONS
from tests.programs import run

UP_TO = "SELECT n FROM big WHERE n <= ? ORDER BY n"


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("autocommit", [True, False])
def test_postgresql_caps_reads_and_keeps_writes(fence, yard, options, autocommit):
    fence.policy(max_cost=1000, max_rows=4)
    connection = yard.connect(options, autocommit)
    cursor = connection.cursor()
    cut_short(cursor.execute("INSERT INTO notes SELECT n FROM big WHERE n <= 9 RETURNING id"))
    cut_short(cursor.execute(UP_TO, 5))
    assert [row.n for row in cursor.execute(UP_TO, 4)] == [1, 2, 3, 4]
    assert len(cursor.execute("SELECT relname FROM pg_class").fetchall()) > 4
    assert len(cursor.columns(table="pg_class", schema="pg_catalog").fetchall()) > 4
    connection.commit()
    assert yard.notes() == list(range(1, 10))


def test_arrow_odbc(fence, yard):
    fence.policy(max_cost=1000, max_rows=4)
    string = fence.guarded(yard.postgres.address(yard.name))
    sql = "SELECT n FROM big WHERE n <= {} ORDER BY n"
    assert run.arrow_read(string, sql.format(4))["n"].to_pylist() == [1, 2, 3, 4]
    with pytest.raises(arrow_odbc.Error, match="cap of 4 rows"):
        run.arrow_read(string, sql.format(5))


@pytest.mark.parametrize("autocommit", [True, False])
@pytest.mark.parametrize("streams", [False, True])
def test_engine_none_caps_reads_and_keeps_writes(fence, target, autocommit, streams):
    fence.policy(engine="none", max_rows=2)
    options = ";StepAPI=1" if target.is_sqlite else ";NO_CACHE=1;FORWARDONLY=1"
    connection = fence.connect(target.guarded + options * streams, autocommit)
    cursor = connection.cursor()
    # SQLite's driver returns rows only for a statement that starts as a query would.
    opening = "WITH unused AS (SELECT 1) " * target.is_sqlite
    cut_short(cursor.execute(f"{opening}INSERT INTO t VALUES (2), (3), (4), (5) RETURNING n"))
    cut_short(cursor.execute("SELECT n FROM t WHERE n <= 3"))
    assert [n for (n,) in cursor.execute("SELECT n FROM t WHERE n <= 2 ORDER BY n")] == [1, 2]
    connection.commit()
    assert committed(fence, target) == [1, 2, 3, 4, 5]


def test_engine_none_frees_metadata_of_max_rows(fence, target):
    fence.policy(engine="none", max_rows=1)
    cursor = fence.connect(target.guarded).cursor()
    cursor.execute("ALTER TABLE t ADD m INTEGER")
    sql = "PRAGMA table_info(t)" if target.is_sqlite else "DESCRIBE t"
    assert len(cursor.execute(sql).fetchall()) == len(cursor.columns("t").fetchall()) == 2
