"""When a check fails, the statement does not run, the error says why, and the next one works."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.clients import odbc, shop
from tests.clients.checks import (
    CHECK_FAILED,
    LOST,
    NEVER,
    eventually,
    manual_commit,
    refused,
    stopped,
)
from tests.clients.odbc import COMMIT, NTS
from tests.server import Error, Rule

# The first is priced on a side connection, the second on the caller's.
TABLES = ["dbo.stuck", "#stuck"]


def with_temp_table(statement):
    statement.execute("CREATE TABLE #stuck (id int)")
    return statement


def failed_check(statement, sql):
    return refused(statement, statement.execute(sql), CHECK_FAILED)


def side_connections(server):
    return [c.id for c in server.record().connections.values() if c.used_showplan and c.open]


def assert_recovers(statement, server, table, tries=5):
    assert not server.record().ran("^SELECT id FROM .*stuck")
    # On a busy machine, a fresh login can itself outlast the short limit of these tests.
    while statement.execute(f"DELETE FROM {table}") != odbc.SUCCESS and (tries := tries - 1):
        assert "within 0.5 s" in statement.diagnostics()[0].message
    assert len(server.record().ran("^DELETE")) == 1


def test_a_killed_side_connection_is_replaced_unnoticed(box, server):
    statement = box.statement()
    for _ in range(3):
        assert statement.query(shop.CHEAP) == [("7",)]
        (side,) = side_connections(server)
        server.kill(side)
        eventually(lambda: not side_connections(server))
    refused(statement, statement.execute(shop.COSTLY))
    record = server.record()
    assert len(record.ran("dbo.orders")) == 3
    assert not record.ran("dbo.orders a")


@pytest.mark.parametrize("refusal", [{"max_connections": 1}, {"password": "changed"}])
def test_a_refused_second_login(box, server, refusal):
    statement = box.statement()
    server.configure(**refusal)
    message = failed_check(statement, shop.CHEAP)
    assert "no second connection" in message
    assert box.credentials()[1] not in message
    assert not server.record().ran("dbo.orders")
    server.configure(max_connections=None, password=None)
    assert statement.query(shop.CHEAP) == [("7",)]


def test_callers_share_the_side_connection_that_the_server_allows(box, server):
    statements = [box.statement() for _ in range(4)]
    statements[0].query(shop.CHEAP)
    server.configure(max_connections=len(statements) + 1)
    server.add(Rule(r"dbo\.busy", plan_delay=0.1))
    with ThreadPoolExecutor(len(statements)) as pool:
        codes = pool.map(lambda each: each.execute("SELECT id FROM dbo.busy"), statements)
    assert list(codes) == [odbc.SUCCESS] * len(statements)


def test_every_caller_hears_that_no_login_is_allowed(box, server):
    statements = [box.statement() for _ in range(4)]
    server.configure(max_connections=len(statements), latency=0.02)
    with ThreadPoolExecutor(len(statements)) as pool:
        for message in pool.map(lambda each: failed_check(each, shop.CHEAP), statements):
            assert "no second connection" in message


def test_a_stalled_second_login(box, server):
    box.policy(pricing_seconds=0.5)
    statement = box.statement()
    server.configure(latency=2)
    assert "within 0.5 s" in failed_check(statement, "SELECT id FROM dbo.stuck")
    server.configure(latency=0)
    assert_recovers(statement, server, "dbo.stuck")


@pytest.mark.parametrize("table", TABLES)
def test_a_stalled_plan(box, server, table):
    box.policy(pricing_seconds=0.5)
    server.add(Rule("^SELECT id FROM .*stuck", plan_delay=NEVER))
    statement = with_temp_table(box.statement())
    assert "within 0.5 s" in failed_check(statement, f"SELECT id FROM {table}")
    assert_recovers(statement, server, table)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("fault", ["cut", "garbled", "missing"])
def test_a_damaged_plan(box, server, table, fault):
    server.add(Rule("^SELECT id FROM .*stuck", plan_fault=fault))
    statement = with_temp_table(box.statement())
    assert "could not be read" in failed_check(statement, f"SELECT id FROM {table}")
    assert_recovers(statement, server, table)


def test_a_side_connection_that_drops_while_planning(box, server):
    server.add(Rule("^SELECT id FROM .*stuck", plan_fault="drop"))
    statement = box.statement()
    failed_check(statement, "SELECT id FROM dbo.stuck")
    assert_recovers(statement, server, "dbo.stuck")


@pytest.mark.parametrize("table", TABLES)
def test_no_permission_gives_the_grant(box, server, table):
    statement = with_temp_table(box.statement())
    server.configure(showplan_permission=False)
    message = failed_check(statement, f"SELECT id FROM {table}")
    assert "USE [shop]; GRANT SHOWPLAN TO [agent]" in message
    server.configure(showplan_permission=True)
    assert_recovers(statement, server, table)


def cancel_while_pricing(statement, server, function, table):
    server.add(Rule("^SELECT id FROM .*stuck", plan_delay=NEVER))
    with ThreadPoolExecutor() as pool:
        call = pool.submit(odbc.invoke, function, statement, f"SELECT id FROM {table}", NTS)
        eventually(lambda: server.record().planned("^SELECT id FROM .*stuck"))
        assert odbc.invoke("SQLCancel", statement) == odbc.SUCCESS
        assert call.result() == odbc.ERROR
    (record,) = statement.diagnostics()
    assert record.state == "HY008"
    eventually(lambda: server.record().find("cancelled"))
    return record.message


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("function", ["SQLExecDirectW", "SQLPrepareW"])
def test_cancel_interrupts_pricing(box, server, function, table):
    statement = with_temp_table(box.statement())
    assert "not run" in cancel_while_pricing(statement, server, function, table)
    assert_recovers(statement, server, table)


@pytest.mark.parametrize(
    ("function", "table", "xact_abort", "lost"),
    [
        ("SQLExecDirectW", "#stuck", "ON", True),
        ("SQLPrepareW", "#stuck", "ON", True),
        ("SQLExecDirectW", "#stuck", "OFF", False),
        ("SQLExecDirectW", "dbo.stuck", "ON", False),
    ],
)
def test_a_stalled_plan_never_costs_a_transaction_silently(
    box, server, function, table, xact_abort, lost
):
    box.policy(pricing_seconds=0.5)
    server.add(Rule("^SELECT id FROM .*stuck", plan_delay=NEVER))
    connection, statement = manual_commit(box)
    statement.execute(f"SET XACT_ABORT {xact_abort}")
    with_temp_table(statement).ok("SQLExecDirectW", "INSERT INTO #stuck VALUES (1)", NTS)
    code = statement.call(function, f"SELECT id FROM {table}", NTS)
    assert (LOST in refused(statement, code, CHECK_FAILED)) == lost
    assert bool(server.record().find("rollback")) == lost
    assert connection.end_transaction(COMMIT) == (odbc.ERROR if lost else odbc.SUCCESS)


def test_a_cancelled_check_never_costs_a_transaction_silently(box, server):
    connection, statement = manual_commit(box)
    statement.execute("SET XACT_ABORT ON")
    with_temp_table(statement).ok("SQLExecDirectW", "INSERT INTO #stuck VALUES (1)", NTS)
    assert LOST in cancel_while_pricing(statement, server, "SQLExecDirectW", "#stuck")
    stopped(connection, connection.end_transaction(COMMIT))


@pytest.mark.parametrize(
    "fault",
    [
        Rule("SHOWPLAN_XML OFF", error=Error(701, "There is insufficient system memory.", 17)),
        Rule("^SELECT id FROM #stuck", plan_fault="drop"),
    ],
    ids=["error", "dropped"],
)
def test_a_connection_that_cannot_leave_showplan_mode_takes_no_more(box, server, fault):
    connection, statement = manual_commit(box)
    with_temp_table(statement)
    server.add(fault)
    assert "connect again" in failed_check(statement, "SELECT id FROM #stuck")
    assert statement.execute("DELETE FROM dbo.accounts") == odbc.ERROR
    assert statement.diagnostics()[0].state == "08S01"
    assert connection.end_transaction(COMMIT) == odbc.ERROR
    assert connection.number("SQLGetConnectAttrW", odbc.ATTR_CONNECTION_DEAD) == 1
    record = server.record()
    assert not record.find("batch", "DELETE")
    assert not record.ran("^SELECT id")
    assert not record.find("commit")


def test_showplan_mode_is_proved_before_the_statement_is_sent(box, server):
    server.configure(transaction_suppresses_showplan=True)
    _, statement = manual_commit(box)
    failed_check(with_temp_table(statement), "DELETE FROM #stuck")
    assert not server.record().find("batch", "DELETE")
