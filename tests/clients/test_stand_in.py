"""The stand-in itself, through the bare drivers: other tests are only as good as it is."""

from xml.etree import ElementTree

import pyodbc
import pytest

from tests.clients import shop
from tests.clients.checks import eventually
from tests.server import Rule


@pytest.fixture
def side(box, server):
    connection = box.connect(box.bare)
    connection.execute("SET TEXTSIZE 2147483647; SET LOCK_TIMEOUT 20")
    connection.execute("SET SHOWPLAN_XML ON")
    return connection


def types(side, sql):
    plan = ElementTree.fromstring(side.execute(sql).fetchval())
    return [node.get("StatementType") for node in plan.iter() if "StatementType" in node.attrib]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT 1\nSELECT a FROM t UNION ALL SELECT 2", ["SELECT WITHOUT QUERY", "SELECT"]),
        ("SET NOCOUNT ON /* a /* b */ it's */ DELETE t", ["SET ON/OFF", "DELETE"]),
        ("PRINT 'DELETE t' -- note\rUPDATE t SET [select] = 1", ["PRINT", "UPDATE"]),
        ("DECLARE @a bit; DECLARE @b int = 1 INSERT t SELECT 1", ["ASSIGN", "INSERT"]),
        ("WITH c AS (SELECT 1 AS n) DELETE FROM c", ["DELETE"]),
        ("IF 1 = 1 BEGIN DELETE t END ELSE EXEC('x')", ["COND", "DELETE", "EXECUTE STRING"]),
        ("DROP TABLE IF EXISTS t BEGIN TRAN", ["DROP OBJECT", "BEGIN TRANSACTION"]),
        ("CREATE VIEW v AS SELECT a FROM t", ["CREATE VIEW"]),
    ],
)
def test_statements_are_planned_and_not_run(side, server, sql, expected):
    before = server.record().ran()
    assert types(side, sql) == expected
    assert server.record().ran() == before


def test_showplan_mode(side, server):
    with pytest.raises(pyodbc.Error, match="1067"):
        side.execute("DECLARE @a bit; SET SHOWPLAN_XML OFF")
    assert side.execute(shop.BY_ID, 7).description is None
    assert types(side, "USE archive") == ["USE DATABASE"]
    side.execute("SET SHOWPLAN_XML OFF")
    assert side.execute(shop.CHEAP).fetchval() == 7
    assert [event.database for event in server.record().ran("dbo.orders")] == ["archive"]


def test_no_showplan_permission(side, server):
    server.configure(showplan_permission=False)
    assert types(side, "SELECT 1") == ["SELECT WITHOUT QUERY"]
    with pytest.raises(pyodbc.Error, match="262"):
        side.execute(shop.CHEAP)


def test_temp_tables_are_private(box, side):
    main = box.connect(box.bare)
    main.execute("SELECT id INTO #t FROM dbo.orders")
    assert main.execute("SELECT id FROM #t").fetchall() == []
    with pytest.raises(pyodbc.Error, match="208"):
        side.execute("SELECT id FROM #t")


def test_uncommitted_ddl_blocks_others(box, side):
    main = box.connect(box.bare, autocommit=False)
    main.execute("ALTER TABLE dbo.orders ADD note int")
    with pytest.raises(pyodbc.Error, match="1222"):
        side.execute(shop.CHEAP)
    main.commit()
    assert types(side, shop.CHEAP) == ["SELECT"]


@pytest.mark.parametrize(("xact_abort", "depth"), [("OFF", 1), ("ON", 0)])
def test_cancelling_an_endless_result(box, server, xact_abort, depth):
    server.add(Rule("endless", columns=["n int"], rows=[(1,)], endless=True))
    cursor = box.connect(box.bare).cursor()
    cursor.execute(f"SET XACT_ABORT {xact_abort}; BEGIN TRAN")
    assert len(cursor.execute("SELECT n FROM endless").fetchmany(5000)) == 5000
    cursor.cancel()
    assert cursor.execute("SELECT @@TRANCOUNT").fetchval() == depth


def test_a_rule_can_depend_on_the_session(box, server):
    server.add(
        Rule("FROM t", database="b", setting="ANSI_NULLS OFF", columns=["n int"], rows=[(1,)])
    )
    cursor = box.connect(box.bare).cursor()
    for step, expected in (("USE b", None), ("SET ANSI_NULLS, ARITHABORT OFF", 1), ("USE c", None)):
        cursor.execute(step)
        assert cursor.execute("SELECT n FROM t").fetchval() == expected


def test_killing_a_connection(side, server):
    (connection,) = server.record().connections
    server.kill(connection)
    eventually(lambda: not server.record().connections[connection].open)
    with pytest.raises(pyodbc.Error):
        side.execute("SELECT 1")
