"""Ordinary T-SQL, and what tools send by themselves, reaches the server as it was written."""

from ctypes import c_int

import pyodbc
import pytest
import sqlalchemy

from tests.clients import odbc
from tests.clients.checks import UNPRICED, refusal, refused
from tests.clients.drivers import ROOT
from tests.clients.shop import CHEAP, COSTLY
from tests.server import Error, Rule

ORDINARY = [
    "SELECT 'WHILE ? DBCC', [GOTO ?], \"BACKUP\" FROM dbo.accounts /* EXEC(?) */ -- WAITFOR ?",
    f"PRINT '{COSTLY}' /* {COSTLY} */",
    "SELECT {fn UCASE(name)} FROM dbo.accounts WHERE opened > {d '2026-01-01'}",
    "SET DATEFORMAT ymd; SET DATEFIRST 7",
    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
    "BEGIN TRANSACTION; SAVE TRANSACTION s1; ROLLBACK TRANSACTION s1; COMMIT",
    "SET NOCOUNT ON; INSERT INTO dbo.accounts (name) VALUES ('x'); SELECT scope_identity()",
    f"sp_who; {CHEAP}",
    "sp_help 'dbo.orders'",
    f"sp_helpindex orders; {CHEAP}",
    "EXEC sp_columns @table_name = N'orders'",
    "EXEC sp_spaceused 'dbo.orders'",
    "SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES",
    f"CREATE VIEW dbo.spread AS {COSTLY}",
    f"CREATE OR ALTER PROCEDURE dbo.nightly AS WHILE 1 = 1 {COSTLY}",
    f"EXEC('CREATE VIEW dbo.spread AS {COSTLY}')",
    f"DROP VIEW IF EXISTS dbo.spread; {CHEAP}",
    "IF NOT EXISTS (SELECT 1 FROM sys.schemas WHERE name = 's') EXEC('CREATE SCHEMA s')",
    "ALTER TABLE dbo.accounts ADD note nvarchar(50) NULL",
    "WITH c AS (SELECT id FROM dbo.accounts) SELECT id FROM c ORDER BY id OFFSET 1 ROWS",
    "EXEC sp_executesql N'SELECT id FROM dbo.orders WHERE id = @id', N'@id int', @id = 7",
]


def run(cursor, sql, *values):
    cursor.execute(sql, *values)
    while cursor.nextset():
        pass


def test_the_server_gets_what_the_bare_driver_would_send(box, server, subtests):
    def requests(cursor, sql):
        start = len(server.record().events)
        run(cursor, sql)
        record = server.record()
        return [
            (event.kind, event.text)
            for event in record.events[start:]
            if not record.connections[event.connection].used_showplan
        ]

    bare, guarded = box.connect(box.bare).cursor(), box.connect().cursor()
    for sql in [*ORDINARY, "{call sp_tables('orders')}"]:
        with subtests.test(sql):
            assert requests(guarded, sql) == requests(bare, sql) != []


def test_an_option_switched_off_around_a_query_works_every_time(box, server):
    cursor = box.connect().cursor()
    for _ in range(3):
        run(cursor, f"SET ANSI_WARNINGS OFF; {CHEAP}; SET ANSI_WARNINGS ON")
    assert len(server.record().ran("id = 7")) == 3


def test_only_real_markers_take_values(box, server):
    sql = "SELECT id FROM dbo.orders WHERE id = ? AND [a?] = '?' /* ? */"
    assert box.connect().execute(sql, 7).fetchval() == 7
    (planned,) = server.record().planned("dbo.orders")
    assert planned.text.endswith("AND [a?] = '?'")
    assert [event.parameters for event in server.record().ran("dbo.orders")] == [(7,)]


def test_sqlalchemy_connects_and_reflects_however_costly_the_catalog(box, server):
    catalog = {"cost": 900, "schema": "sys", "table": "sysschobjs"}
    names = r"INFORMATION_SCHEMA\]?\.\[?TABLES|^SELECT sys\.objects\.name FROM"
    server.add(
        Rule(names, columns=["name nvarchar(128)"], rows=[("orders",)], **catalog),
        Rule(r"FROM \[?(sys|INFORMATION_SCHEMA)\b", **catalog),
    )
    engine = box.engine(pool_pre_ping=True)
    inspector = sqlalchemy.inspect(engine)
    assert inspector.get_table_names() == ["orders"]
    assert inspector.has_table("orders")
    assert inspector.get_foreign_keys("orders") == []
    assert inspector.get_indexes("orders") == []
    with engine.begin() as connection, connection.begin_nested():
        assert connection.exec_driver_sql(CHEAP).scalar_one() == 7
    assert server.record().ran("SAVE TRANSACTION")


@pytest.mark.parametrize(
    ("sql", "error"),
    [
        ("SELECT idd FROM dbo.orders", Error(207, "Invalid column name 'idd'.")),
        ("SELEC idd FROM dbo.orders", Error(156, "Incorrect syntax near the keyword 'FROM'.", 15)),
        ("SELECT 'idd", Error(105, "Unclosed quotation mark")),
    ],
)
def test_a_mistake_gets_the_servers_own_error(box, server, sql, error):
    server.add(Rule("idd", error=error))
    seen = []
    for string in (box.bare, box.guarded):
        with pytest.raises(pyodbc.Error, match=error.message) as caught:
            box.connect(string).execute(sql)
        seen.append(caught.value.args)
    assert seen[0] == seen[1]


def test_allowed_procedures_run_but_vouch_for_nothing_else(box, server):
    box.policy(allow_procedures=["dbo.report"])
    cursor = box.connect().cursor()
    for sql in ("EXEC report ?", "{call [DBO].[Report](?)}", "report ?"):
        run(cursor, sql, 1)
    refusal(cursor, "EXEC other.report 1", native=UNPRICED)
    refusal(cursor, f"EXEC report 1 {COSTLY}")
    assert len(server.record().ran("report")) == 3


def test_the_example_for_batch_jobs_runs_what_has_no_price(box, server):
    server.add(Rule("runaway", cost=1e6))
    box.write_policy((ROOT / "config/batch-jobs.yaml").read_bytes())
    trusted = box.connect(f"{box.guarded};CostFencePolicy=dbt").cursor()
    index = "CREATE CLUSTERED COLUMNSTORE INDEX i ON dbo.totals"
    refusal(box.connect().cursor(), index, native=UNPRICED)
    for sql in (index, COSTLY):
        run(trusted, sql)
    refusal(trusted, f"{index}; DELETE runaway")
    assert len(server.record().ran("COLUMNSTORE|dbo.orders|runaway")) == 2


@pytest.mark.parametrize(
    ("sql", "allowed"),
    [
        ("INSERT INTO dbo.items (id) VALUES (?)", True),
        ("SET NOCOUNT ON; INSERT INTO dbo.items (id) VALUES (?)", True),
        ("DELETE FROM dbo.items WHERE id = ?", True),
        ("DELETE FROM dbo.items WHERE id > ?", False),
        ("DELETE FROM dbo.repeats WHERE id = ?", False),
        ("INSERT INTO dbo.items SELECT id FROM dbo.accounts WHERE id = ?", False),
    ],
)
def test_an_array_costs_one_set_only_where_each_touches_one_row(box, server, sql, allowed):
    columns = [f"c{i} nvarchar(128)" for i in range(6)]
    server.add(
        *(
            Rule(
                f"costfence catalog.*{table}",
                columns=columns,
                rows=[(kind, "i", "id", *[None] * 3)],
            )
            for table, kind in [("items", "unique"), ("repeats", "index")]
        ),
        Rule("items|repeats", cost=20, shape="seek", key="id"),
    )
    statement = box.statement()
    statement.bind(1, (odbc.INTEGER, odbc.INTEGER), (c_int * 10)(*range(10)))
    statement.ok("SQLSetStmtAttrW", odbc.ATTR_PARAMSET_SIZE, 10, 0)
    statement.ok("SQLPrepareW", sql, odbc.NTS)
    if allowed:
        statement.ok("SQLExecute")
        while statement.call("SQLMoreResults") == odbc.SUCCESS:
            pass
    else:
        assert "cost 200" in refused(statement, statement.call("SQLExecute"))
    record = server.record()
    assert len(record.ran("^(INSERT|DELETE)")) == 10 * allowed
    assert len(record.planned("^(INSERT|DELETE)")) == (1 if allowed else 3)


@pytest.mark.parametrize("kind", ["10 MB INSERT", "50,000-item IN list"])
def test_large_statements(box, server, kind):
    if "INSERT" in kind:
        sql = "INSERT dbo.notes VALUES " + ",".join(f"({n},'{'x' * 10_500}')" for n in range(1000))
    else:
        sql = f"DELETE dbo.notes WHERE id IN ({','.join(map(str, range(50_000)))})"
    box.connect().execute(sql)
    record = server.record()
    assert [event.text == sql for event in record.planned("notes")] == [True]
    assert [event.text == sql for event in record.ran("notes")] == [True]
