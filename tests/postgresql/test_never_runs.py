"""Each kind of statement is priced by what it would run, and a refused one leaves no trace."""

import pyodbc
import pytest

from tests.clients.checks import UNPRICED, refusal
from tests.postgresql.yard import CROSS_JOIN, HEAVY, OPTIONS

OVER_THE_LIMIT = [
    HEAVY,
    f"({HEAVY})",
    f"INSERT INTO notes VALUES (1, 'a'); {HEAVY}",
    f"SELECT 1; COMMIT; BEGIN READ WRITE; INSERT INTO notes VALUES (1, 'a'); {HEAVY}; COMMIT",
    f"SELECT $a$ $$ ' $a$; {HEAVY}",
    f"SELECT E'\\''; {HEAVY} --'",
    f"SELECT '\\'; {HEAVY} --'",
    f"SELECT 1 /* /* */ ' */; {HEAVY} --'",
    f"SELECT 1 --\r; {HEAVY}",
    f"SELECT 1 AS a$x$; {HEAVY} --$x$",
    f"WITH w AS (INSERT INTO notes VALUES (1, 'a')) {HEAVY}",
    f"EXPLAIN ANALYZE {HEAVY}",
    f"EXPLAIN (COSTS off, ANALYSE) {HEAVY}",
    f'EXPLAIN ("analyze" 1) {HEAVY}',
    f"EXPLAIN ANALYZE CREATE TABLE made AS {HEAVY}",
    f"COPY ({HEAVY}) TO '/dev/null'",
    f"CREATE TABLE made AS {HEAVY}",
    f"CREATE MATERIALIZED VIEW made AS {HEAVY} WITH DATA",
    HEAVY.replace(" FROM", " INTO made FROM"),
    f"DECLARE c CURSOR WITH HOLD FOR {HEAVY}",
    f"PREPARE p AS {HEAVY}",
    "SET search_path = costly; SELECT * FROM small",
]
WITHOUT_A_PRICE = [
    "DO $$BEGIN PERFORM nextval('runs'); END$$",
    "CALL work()",
    "CREATE INDEX made ON big (n)",
    "ALTER TABLE big ADD m bigint DEFAULT nextval('runs')",
    "VACUUM FULL big",
    f"EXPLAIN {{oj ANALYZE}} {HEAVY}",
    f"CREATE TEMP VIEW small AS {HEAVY}; SELECT * FROM small",
    f'CREATE TEMP VIEW small AS {HEAVY}; SELECT * FROM U&"sm\\0061ll"',
    "SELECT set_config('search_path', 'costly', false); SELECT * FROM small",
    f"PREPARE p(int) AS {HEAVY} + $1; EXECUTE p(0)",
]
ORDINARY = [
    "SELECT ';', $$;$$, E'\\';', 1 AS \";\" FROM small",
    "SELECT {fn ucase('a')}, {d '2026-01-02'} FROM small;",
    "SELECT '{\"a\": 1}'::jsonb -> 'a', ARRAY[1, 2], 'a\\b' -- ;\nFROM small",
    "VALUES (1), (2)",
    "TABLE small",
    "SHOW work_mem",
    "{call abs(-1)}",
    f"EXPLAIN (ANALYZE off, COSTS off) {CROSS_JOIN}",
    "SELECT * FROM small FOR UPDATE",
    "SELECT table_name FROM information_schema.tables WHERE table_schema = 'public' ORDER BY 1",
]


@pytest.mark.parametrize("options", OPTIONS)
def test_a_refused_statement_leaves_no_trace(yard, options):
    cursor = yard.connect(options).cursor()
    for sql in OVER_THE_LIMIT:
        refusal(cursor, sql)
    for sql in WITHOUT_A_PRICE:
        refusal(cursor, sql, native=UNPRICED)
    assert (yard.runs(), yard.notes()) == (0, [])
    assert yard.admin.execute("SELECT to_regclass('made')").fetchval() is None
    yard.admin.execute(HEAVY)
    assert yard.runs() == 1


@pytest.mark.parametrize("options", OPTIONS)
def test_ordinary_statements_give_the_same_rows_and_run_once(yard, options):
    connection = yard.connect(options)
    bare = yard.connect(options, guarded=False)
    for sql in ORDINARY:
        expected = bare.execute(sql).fetchall()
        assert connection.execute(sql).fetchall() == expected, sql
    connection.execute(
        "BEGIN; INSERT INTO notes VALUES (9); ROLLBACK; INSERT INTO notes VALUES (1)"
    )
    connection.execute("ALTER TABLE notes ADD method text, ADD type text")
    connection.execute("ALTER TABLE notes ALTER type SET DEFAULT 'a'")
    connection.execute("INSERT INTO notes VALUES (nextval('runs') + ?, ?)", 1, "a")
    assert (yard.runs(), yard.notes()) == (1, [1, 2])


@pytest.mark.parametrize("autocommit", [True, False])
def test_a_read_only_connection_is_guarded(yard, autocommit):
    cursor = yard.connect("ReadOnly=1", autocommit).cursor()
    refusal(cursor, CROSS_JOIN)
    assert cursor.execute("SELECT n FROM small WHERE n = ?", 1).fetchval() == 1
    cursor.execute("SELECT set_config('app.n', '1', false)")
    refusal(cursor, CROSS_JOIN)
    with pytest.raises(pyodbc.Error, match="42P01"):
        cursor.execute("SELECT * FROM small; SELECT * FROM nope")
    with pytest.raises(pyodbc.Error, match="readonly"):
        cursor.execute("INSERT INTO notes VALUES (1)")
    assert cursor.execute("SELECT current_setting('app.n') FROM small").fetchval() == "1"


@pytest.mark.parametrize("options", OPTIONS)
def test_each_execution_is_priced_by_its_values(yard, options):
    cursor = yard.connect(options).cursor()
    sql = "SELECT count(*) FROM big a, big b WHERE a.n <= ?"
    for _ in range(7):
        assert cursor.execute(sql, 1).fetchval() == 1000
    refusal(cursor, sql, 1000)
    cursor.execute(f"PREPARE p(int) AS {sql.replace('?', '$1')}")
    assert cursor.execute("EXECUTE p(1)").fetchval() == 1000
    refusal(cursor, "EXECUTE p(1000)")
    refusal(cursor, "CREATE TABLE made AS EXECUTE p(1000)")


def test_an_array_costs_the_sum_of_its_sets(yard):
    cursor = yard.connect().cursor()
    cursor.fast_executemany = True
    cursor.executemany("INSERT INTO notes VALUES (?, ?)", [(n, "';--") for n in range(300)])
    sql = "DELETE FROM notes WHERE id IN (SELECT n FROM big WHERE n % 1000 = ?)"
    with pytest.raises(pyodbc.ProgrammingError, match="90001"):
        cursor.executemany(sql, [(n,) for n in range(300)])
    cursor.executemany(sql, [(1,), (2,)])
    assert len(yard.notes()) == 298


def test_an_allowed_procedure_runs(yard):
    yard.fence.policy(max_cost=1000, allow_procedures=["work"])
    yard.connect().execute("CALL work()")
    assert yard.runs() == 1


def test_a_mistake_gets_the_servers_own_error(yard):
    for sql in ["SELECT nope FROM small", "SELECT * FROM nope", "SELEC 1", "SELECT 1 +"]:
        errors = []
        for connection in (yard.admin, yard.connect()):
            with pytest.raises(pyodbc.Error) as caught:
                connection.execute(sql)
            errors.append(caught.value.args)
        assert errors[0] == errors[1]


def test_the_server_hears_of_a_refused_statement_only_under_explain(yard):
    yard.admin.execute(f"ALTER DATABASE {yard.name} SET log_statement = 'all'")
    sql = f"{HEAVY} AND '{yard.name}' <> ''"
    refusal(yard.connect().cursor(), sql)
    log = (yard.postgres.folder / "server.log").read_text(errors="replace")
    assert log.count(sql) == log.count(f"EXPLAIN (FORMAT XML, VERBOSE) {sql}") == 1
