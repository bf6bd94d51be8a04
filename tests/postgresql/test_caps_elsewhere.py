"""Caps, and what is free of them, on real PostgreSQL, SQLite and MariaDB."""

import json

import arrow_odbc
import pyodbc
import pytest

from tests.postgresql.test_engine_none import committed, mariadb, target  # noqa: F401
from tests.postgresql.yard import OPTIONS
from tests.programs import run

# ruff: noqa: F811
CAPPED = r"\(90005\)"
UP_TO = "SELECT n FROM big WHERE n <= ? ORDER BY n"


def cut_short(cursor):
    with pytest.raises(pyodbc.ProgrammingError, match=CAPPED):
        cursor.fetchall()


def last_kind(log):
    events = map(json.loads, log.read_text().splitlines())
    return [event["kind"] for event in events if event["event"] == "check"][-1]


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


def test_a_function_is_not_metadata_on_postgresql(fence, yard, tmp_path):
    yard.admin.execute(
        "CREATE FUNCTION my_function() RETURNS int LANGUAGE sql AS 'SELECT 1';"
        "CREATE VIEW nap AS SELECT pg_sleep(0)::text"
    )
    log = tmp_path / "audit.jsonl"
    fence.policy(max_cost=1000, audit=str(log))
    kinds = {
        "SELECT 1 + 1": "metadata",
        "select pg_catalog.version()": "metadata",
        "SELECT current_schema(), current_user, current_setting('TimeZone')": "metadata",
        "SELECT CAST('test' AS VARCHAR(60)) AS anon_1": "metadata",
        "SELECT format_type(oid, NULL) FROM pg_type": "metadata",
        "SELECT pg_sleep(0)": "read",
        'SELECT "pg_sleep"(0)': "read",
        "SELECT * FROM pg_sleep(0)": "read",
        "SELECT pg_sleep(0) FROM pg_class LIMIT 1": "read",
        "SELECT my_function()": "read",
        "SELECT * FROM nap": "read",
        "SELECT query_to_xml('SELECT 1', true, true, '') FROM pg_class LIMIT 1": "read",
    }
    cursor = yard.connect().cursor()
    assert {sql: cursor.execute(sql) and last_kind(log) for sql in kinds} == kinds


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


SQLITE = (
    ["PRAGMA table_info(t)", 'pragma main.table_xinfo("t");', "PRAGMA foreign_keys"],
    ["PRAGMA foreign_keys = 1", "PRAGMA user_version(3)", "PRAGMA integrity_check"],
)
MARIADB = (
    ["SHOW FULL TABLES FROM `shop`", "SHOW CREATE TABLE t", "DESCRIBE `shop`.`t`", "SELECT @@port"],
    ["SHOW TABLES WHERE SLEEP(0)", "DESCRIBE SELECT n FROM t", "SELECT 1 /*! , n FROM t */"],
)


def test_what_engine_none_takes_for_metadata(fence, target, tmp_path):
    log = tmp_path / "audit.jsonl"
    fence.policy(engine="none", audit=str(log))
    catalog = "sqlite_master" if target.is_sqlite else "information_schema.schemata"
    own_yes, own_no = SQLITE if target.is_sqlite else MARIADB
    yes = [
        f"SELECT count(*) FROM {catalog} WHERE 'a' IN ('a', 'b') ORDER BY 1",
        f"SELECT 1 FROM (SELECT * FROM {catalog} UNION ALL SELECT * FROM {catalog}) c",
    ]
    no = [
        f"SELECT n FROM {catalog}, t",
        f"SELECT n FROM {catalog} a JOIN {catalog} b ON 1 = 1, t",
        f"SELECT n FROM {catalog} JOIN (t)",
        f"SELECT (SELECT n FROM t) FROM {catalog}",
        f"SELECT 1 FROM {catalog} UNION ALL SELECT n FROM t",
        f"SELECT hex(1) FROM {catalog}",
        f"SELECT n FROM t WHERE '{catalog}' <> ''",
    ]
    cursor = fence.connect(target.guarded).cursor()
    statements = yes + own_yes + no + own_no
    found = [sql for sql in statements if cursor.execute(sql) and last_kind(log) == "metadata"]
    assert found == yes + own_yes


def test_engine_none_frees_metadata_of_max_rows(fence, target):
    fence.policy(engine="none", max_rows=1)
    cursor = fence.connect(target.guarded).cursor()
    cursor.execute("ALTER TABLE t ADD m INTEGER")
    sql = "PRAGMA table_info(t)" if target.is_sqlite else "DESCRIBE t"
    assert len(cursor.execute(sql).fetchall()) == len(cursor.columns("t").fetchall()) == 2
