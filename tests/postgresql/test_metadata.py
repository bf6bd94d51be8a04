"""Which statements count as metadata, on real PostgreSQL, SQLite and MariaDB."""

import json

SQLITE = (
    ["PRAGMA table_info(t)", 'pragma main.table_xinfo("t");', "PRAGMA foreign_keys"],
    ["PRAGMA foreign_keys = 1", "PRAGMA user_version(3)", "PRAGMA integrity_check"],
)
MARIADB = (
    ["SHOW FULL TABLES FROM `shop`", "SHOW CREATE TABLE t", "DESCRIBE `shop`.`t`", "SELECT @@port"],
    ["SHOW TABLES WHERE SLEEP(0)", "DESCRIBE SELECT n FROM t", "SELECT 1 /*! , n FROM t */"],
)


def last_kind(log):
    events = map(json.loads, log.read_text().splitlines())
    return [event["kind"] for event in events if event["event"] == "check"][-1]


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
