"""Statements that run too long are stopped, and what that does to a transaction is said."""

import time
from ctypes import c_int, c_ssize_t, c_void_p, create_string_buffer

import pyodbc
import pytest

from tests.clients import odbc, shop
from tests.clients.checks import LOST, NEVER, STOPPED, manual_commit, refusal, stopped
from tests.clients.drivers import PLANS
from tests.clients.odbc import COMMIT, NTS
from tests.clients.shop import WRITE
from tests.server import Rule

ATTR_ASYNC_ENABLE, STILL_EXECUTING = 4, 2
SLOW = "SELECT id FROM dbo.slow"
SLOW_WRITE = "UPDATE dbo.slow SET id = 1"
STALLS = "SELECT id FROM dbo.stalls"
ENDLESS = "SELECT id FROM dbo.endless"
ID = ["id int"]


@pytest.fixture(autouse=True)
def slow_tables(box, server):
    box.policy(max_seconds=0.25)
    server.add(
        Rule(r"dbo\.slow|sp_tables", delay=NEVER),
        Rule(r"dbo\.stalls", columns=ID, rows=[(1,)] * 3000, stall=NEVER),
        Rule(r"dbo\.endless", columns=ID, rows=[(1,)], endless=True),
    )


def until_failure(statement, *call):
    while (code := odbc.invoke(call[0], statement, *call[1:])) in (0, 1, STILL_EXECUTING):
        pass
    return code


def assert_usable(statement):
    statement.ok("SQLFreeStmt", odbc.CLOSE)
    assert statement.query(shop.CHEAP) == [("7",)]


def test_a_query_is_stopped_in_execute(box, server):
    cursor = box.connect().cursor()
    message = refusal(cursor, SLOW, native=STOPPED)
    assert "did start" in message
    assert "0.25 s" in message
    assert "check before retrying" not in message
    assert cursor.execute(shop.CHEAP).fetchval() == 7
    assert len(server.record().ran("dbo.slow")) == 1


@pytest.mark.parametrize("function", ["SQLPrepareW", "SQLPrepare"])
def test_a_stopped_write_says_to_check_and_stays_prepared(box, server, function):
    server.add(Rule(r"dbo\.slow SET id = 2"))
    statement, value = box.statement(), c_int(1)
    sql = "UPDATE dbo.slow SET id = ?"
    statement.ok(function, sql if function.endswith("W") else sql.encode(), NTS)
    statement.bind(1, (odbc.C_SLONG, odbc.INTEGER), value)
    message = stopped(statement, statement.call("SQLExecute"))
    assert "check before retrying" in message
    assert LOST not in message
    value.value = 2
    statement.ok("SQLExecute")
    assert statement.row_count() == 1


def test_a_catalog_function_is_stopped(box):
    statement = box.statement()
    stopped(statement, statement.call("SQLTablesW", None, 0, None, 0, "orders", NTS, None, 0))
    assert_usable(statement)


@pytest.mark.parametrize("sql", [STALLS, ENDLESS])
def test_a_stop_in_fetch_is_never_a_clean_end(box, sql):
    statement = box.statement()
    statement.ok("SQLExecDirectW", sql, NTS)
    stopped(statement, until_failure(statement, "SQLFetch"))
    stopped(statement, statement.call("SQLFetch"))
    assert_usable(statement)


def test_pyodbc_raises_a_stop_in_fetch_and_reuses_its_statement(box, server):
    server.add(Rule(r"dbo\.stalls WHERE id = 2", columns=ID, rows=[(2,)]))
    cursor, sql = box.connect().cursor(), f"{STALLS} WHERE id = ?"
    with pytest.raises(pyodbc.ProgrammingError, match=str(STOPPED)):
        cursor.execute(sql, 1).fetchall()
    assert cursor.execute(sql, 2).fetchval() == 2


def test_a_stop_in_get_data(box, server, driver):
    server.add(
        Rule("dbo.notes", columns=["n varbinary(max)"], rows=[(b"x" * 99_999,)], hold_back=5000)
    )
    statement, piece = box.statement(), create_string_buffer(1000)
    statement.ok("SQLExecDirectW", "SELECT n FROM dbo.notes", NTS)
    code = statement.call("SQLFetch")
    if driver.is_microsoft:  # FreeTDS reads the whole row in SQLFetch
        assert code == odbc.SUCCESS
        code = until_failure(statement, "SQLGetData", 1, odbc.BINARY, piece, 1000, c_ssize_t())
    stopped(statement, code)
    assert_usable(statement)


def test_a_stop_while_waiting_for_the_next_result(box, server):
    server.add(Rule(r"dbo\.first", columns=ID, rows=[(1,)] * 3000))
    statement = box.statement()
    statement.ok("SQLExecDirectW", f"SELECT id FROM dbo.first; {SLOW}", NTS)
    stopped(statement, statement.call("SQLMoreResults"))
    assert_usable(statement)


def test_a_stop_while_skipping_rows_does_not_deadlock(box):
    box.policy(max_seconds=0.05)
    statement, bound = box.statement(), c_int(-1)
    statement.ok("SQLBindCol", 1, odbc.C_SLONG, bound, 0, None)
    for _ in range(12):
        code = statement.execute(ENDLESS)
        stopped(statement, statement.call("SQLMoreResults") if code == odbc.SUCCESS else code)
        statement.ok("SQLFreeStmt", odbc.CLOSE)
    assert bound.value == -1


def test_a_stop_after_data_at_execution(box):
    statement, token = box.statement(), c_void_p()
    statement.bind(1, (odbc.WCHAR, odbc.WLONGVARCHAR), 16, odbc.DATA_AT_EXEC, size=100)
    assert statement.execute("UPDATE dbo.slow SET note = ?") == odbc.NEED_DATA
    assert statement.call("SQLParamData", token) == odbc.NEED_DATA
    time.sleep(0.3)  # the application's own time
    statement.ok("SQLPutData", "late", 8)
    assert "check before retrying" in stopped(statement, statement.call("SQLParamData", token))
    statement.ok("SQLFreeStmt", odbc.RESET_PARAMS)
    assert_usable(statement)


@pytest.mark.parametrize("sql", [SLOW, STALLS])
def test_a_stop_while_polling(box, server, microsoft_only, sql):
    statement = box.statement()
    statement.ok("SQLSetStmtAttrW", ATTR_ASYNC_ENABLE, 1, 0)
    while (code := odbc.invoke("SQLExecDirectW", statement, sql, NTS)) == STILL_EXECUTING:
        time.sleep(0.005)
    stopped(statement, until_failure(statement, "SQLFetch") if sql == STALLS else code)
    statement.ok("SQLFreeStmt", odbc.CLOSE)
    statement.ok("SQLSetStmtAttrW", ATTR_ASYNC_ENABLE, 0, 0)
    assert_usable(statement)
    assert len(server.record().ran(sql)) == 1


def test_a_slow_reader_is_not_punished(box):
    ids = []
    for row in box.connect().execute(shop.FIRST_FOUR):
        time.sleep(0.1)
        ids.append(row.id)
    assert ids == [1, 2, 3, 4]


def test_the_applications_shorter_time_out_gives_its_own_error(box):
    box.policy(max_seconds=10)
    statement = box.statement()
    statement.ok("SQLSetStmtAttrW", odbc.ATTR_QUERY_TIMEOUT, 1, 0)
    assert statement.execute(SLOW) == odbc.ERROR
    assert statement.diagnostics()[0].state == "HYT00"
    assert_usable(statement)


def test_a_late_cancel_never_hits_the_next_statement(box, server):
    """Replies arrive around the deadline. The statement after each has no limit of its own."""
    box.policy(max_seconds=0.02)
    server.add(*(Rule(rf"dbo\.close{n}\b", delay=0.005 + n / 1000) for n in range(40)))
    server.add(Rule("^SET NOCOUNT", delay=0.005))
    statement = box.statement()
    for n in range(40):
        if statement.execute(f"UPDATE dbo.close{n} SET id = 1") != odbc.SUCCESS:
            stopped(statement, odbc.ERROR)
        assert statement.execute("SET NOCOUNT OFF") != odbc.ERROR, statement.diagnostics()
    assert len(server.record().ran("^SET NOCOUNT OFF")) == 40


def is_leashed(box, server, **plan):
    box.policy(max_seconds=0, leash_seconds=0.05)
    server.add(Rule(r"dbo\.huge", delay=0.5, **plan))
    statement = box.statement()
    code = statement.execute("SELECT TOP 10 * FROM dbo.huge")
    return code != odbc.SUCCESS and "only if matching rows" in stopped(statement, code)


@pytest.mark.parametrize(
    ("shape", "full_cost", "expected"),
    [("top_filtered", 1000, True), ("top_filtered", 10, False), ("top", 1000, False)],
)
def test_only_a_lucky_plan_gets_the_leash(box, server, shape, full_cost, expected):
    assert is_leashed(box, server, shape=shape, cost=0.01, full_cost=full_cost) == expected


@pytest.mark.skipif(not PLANS.is_dir(), reason="the collection of real plans is absent")
@pytest.mark.parametrize("name", ["top_above_scan_plan", "missing-join-predicate"])
def test_real_lucky_plans_get_the_leash(box, server, name):
    (file,) = PLANS.rglob(f"{name}.*")
    saved = file.read_bytes()
    xml = saved.decode("utf-16" if saved.startswith(b"\xff\xfe") else "utf-8-sig")
    assert is_leashed(box, server, plan_xml=xml)


def commits(server):
    """Those that followed the last cancel."""
    kinds = [event.kind for event in reversed(server.record().events)]
    return kinds[: kinds.index("cancelled")].count("commit")


@pytest.mark.parametrize("sql", [SLOW, SLOW_WRITE])
def test_an_intact_transaction_commits(box, server, sql):
    connection, statement = manual_commit(box)
    statement.ok("SQLExecDirectW", WRITE, NTS)
    assert LOST not in stopped(statement, statement.execute(sql))
    assert connection.end_transaction(COMMIT) == odbc.SUCCESS
    assert not server.record().find("rollback")
    assert commits(server) == 1


@pytest.mark.parametrize("way", ["SQLEndTran", "COMMIT", "autocommit"])
def test_a_lost_transaction_fails_the_next_commit(box, server, way):
    connection, statement = manual_commit(box)
    statement.execute("SET XACT_ABORT ON")
    statement.ok("SQLExecDirectW", WRITE, NTS)
    assert LOST in stopped(statement, statement.execute(SLOW))
    statement.ok("SQLExecDirectW", WRITE, NTS)  # half a transaction must not be kept
    handle, commit = {
        "SQLEndTran": (connection, lambda: connection.end_transaction(COMMIT)),
        "COMMIT": (statement, lambda: statement.execute("IF @@TRANCOUNT > 0 COMMIT")),
        "autocommit": (
            connection,
            lambda: connection.call("SQLSetConnectAttrW", odbc.ATTR_AUTOCOMMIT, 1, 0),
        ),
    }[way]
    assert "Not committed" in stopped(handle, commit())
    assert commits(server) == 0
    statement.ok("SQLExecDirectW", WRITE, NTS)
    assert commit() != odbc.ERROR
    # FreeTDS rolls back when autocommit is switched on, with or without CostFence.
    assert commits(server) == (box.driver.is_microsoft or way != "autocommit")


def test_a_stopped_first_statement_is_undone_and_costs_nothing_else(box, server):
    connection, statement = manual_commit(box)
    assert LOST not in stopped(statement, statement.execute(SLOW_WRITE))
    assert server.record().find("rollback")
    assert connection.end_transaction(COMMIT) == odbc.SUCCESS


def test_a_rollback_clears_the_loss(box):
    connection, statement = manual_commit(box)
    statement.execute("SET XACT_ABORT ON")
    statement.ok("SQLExecDirectW", WRITE, NTS)
    assert LOST in stopped(statement, statement.execute(SLOW))
    assert connection.end_transaction(odbc.ROLLBACK) == odbc.SUCCESS
    statement.ok("SQLExecDirectW", WRITE, NTS)
    assert connection.end_transaction(COMMIT) == odbc.SUCCESS


def run_until_stopped(statement, sql):
    code = statement.execute(sql)
    return stopped(
        statement, code if code == odbc.ERROR else until_failure(statement, "SQLMoreResults")
    )


def test_a_write_that_was_reported_is_not_undone_silently(box, server):
    server.add(Rule(r"dbo\.first", columns=ID, rows=[(1,)] * 3000))
    connection, statement = manual_commit(box)
    statement.execute("SET XACT_ABORT ON")
    sql = f"DELETE dbo.first OUTPUT deleted.id WHERE id = 1; {SLOW}"
    assert LOST in run_until_stopped(statement, sql)
    stopped(connection, connection.end_transaction(COMMIT))


@pytest.mark.parametrize("rolls_back", [False, True])
def test_a_transaction_begun_by_a_statement(box, server, rolls_back):
    server.configure(cancel_always_rolls_back=rolls_back)
    statement = box.statement()
    statement.execute("BEGIN TRANSACTION")
    statement.ok("SQLExecDirectW", WRITE, NTS)
    assert (LOST in stopped(statement, statement.execute(SLOW))) == rolls_back
    code = statement.execute("COMMIT")
    if rolls_back:
        assert "committed by itself" in stopped(statement, code)
    assert commits(server) == (not rolls_back)


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("sql", [SLOW_WRITE, STALLS])
def test_a_stopped_batch_leaves_no_transaction_of_its_own_open(box, server, nested, sql):
    statement = box.statement()
    if nested:
        statement.execute("BEGIN TRANSACTION")
    assert LOST in run_until_stopped(statement, f"BEGIN TRANSACTION; {sql}; COMMIT")
    statement.ok("SQLFreeStmt", odbc.CLOSE)
    assert statement.query("SELECT @@TRANCOUNT") == [("0",)]
    stopped(statement, statement.execute("COMMIT"))
    assert commits(server) == 0
