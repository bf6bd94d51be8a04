"""What is refused, what runs, and on which connection."""

from ctypes import c_int, c_short, create_string_buffer

import pytest

from tests.clients import odbc, shop
from tests.clients.checks import CHECK_FAILED, UNPRICED, is_allowed, refusal, refused
from tests.clients.odbc import NTS
from tests.server import Rule

CALLS = ["SQLExecDirectW", "SQLExecDirect", "SQLPrepareW", "SQLPrepare"]


@pytest.mark.parametrize("function", CALLS)
def test_a_costly_statement_is_refused_and_the_handle_goes_on(box, function):
    statement = box.statement()
    sql = shop.COSTLY if function.endswith("W") else shop.COSTLY.encode()
    message = refused(statement, statement.call(function, sql, NTS))
    assert message.isascii()
    assert f"limit {shop.LIMIT}" in message
    assert statement.query(shop.CHEAP) == [("7",)]
    assert statement.diagnostics() == []


def test_refused_never_runs_and_allowed_runs_once(box, server):
    cursor = box.connect().cursor()
    message = refusal(cursor, shop.COSTLY)
    assert "412" in message
    assert "dbo.orders" in message
    sql = f"{shop.CHEAP}  /* as typed: é */\r\n"
    assert cursor.execute(sql).fetchval() == 7

    record = server.record()
    (ran,) = record.ran("dbo.orders")
    assert ran.text == shop.CHEAP
    sent = [e.text for e in record.find("batch", "dbo.orders") if e.connection == ran.connection]
    assert sent == [sql]
    planned = record.planned("dbo.orders")
    assert [event.text for event in planned] == [shop.COSTLY, shop.CHEAP]
    assert ran.connection not in {event.connection for event in planned}


def test_the_refusal_can_be_read_in_every_way(box):
    statement = box.statement()
    message = refused(statement, statement.execute(shop.COSTLY))

    def field(record, identifier, value):
        arguments = (odbc.STMT, statement, record, identifier, value, 1200, c_short())
        assert odbc.invoke("SQLGetDiagFieldW", *arguments) == odbc.SUCCESS
        return value

    assert field(0, 2, c_int()).value == 1  # SQL_DIAG_NUMBER
    assert odbc.text_of(field(1, 4, create_string_buffer(1200))) == "42000"
    assert field(1, 5, c_int()).value == 90001
    assert odbc.text_of(field(1, 6, create_string_buffer(1200))) == message

    state, text, length = create_string_buffer(12), create_string_buffer(b"x" * 40, 40), c_short()
    code = odbc.invoke("SQLGetDiagRecW", odbc.STMT, statement, 1, state, c_int(), text, 12, length)
    assert code == odbc.SUCCESS_WITH_INFO
    assert (odbc.text_of(text), length.value) == ("[CostFence]", len(message))
    assert text.raw[24:40] == b"x" * 16


def test_long_names_do_not_make_a_long_refusal(box, server):
    server.add(Rule("wordy", cost=1.24e7, table="注文" * 64))
    statement = box.statement()
    message = refused(statement, statement.execute("SELECT n FROM wordy"))
    assert "1.24e+07" in message
    assert "\ufffd" not in message


@pytest.mark.parametrize(("cost", "allowed"), [(49.99, True), (50, True), (50.01, False)])
def test_the_limit_itself_is_allowed(box, server, cost, allowed):
    server.add(Rule("borderline", cost=cost))
    assert is_allowed(box.connect(), "SELECT n FROM borderline") == allowed
    assert len(server.record().ran("borderline")) == allowed


def test_a_batch_costs_the_sum_of_its_statements(box, server):
    server.add(Rule("middling", cost=30))
    sql = "UPDATE middling SET n = 1; SELECT n FROM middling"
    assert "60" in refusal(box.connect().cursor(), sql)
    assert not server.record().ran("middling")


def test_nothing_is_left_to_execute_after_a_refused_prepare(box, server):
    statement = box.statement()
    statement.ok("SQLPrepareW", shop.CHEAP, NTS)
    refused(statement, statement.call("SQLPrepareW", shop.COSTLY, NTS))
    assert statement.call("SQLExecute") == odbc.ERROR
    assert not server.record().ran("dbo.orders")


def test_every_execution_is_judged(box, server):
    statement = box.statement()
    statement.ok("SQLPrepareW", shop.CHEAP, NTS)
    assert statement.query() == [("7",)]
    server.add(Rule("id = 7", cost=99, times=1))
    refused(statement, statement.call("SQLExecute"))
    assert statement.query() == [("7",)]
    assert len(server.record().ran("id = 7")) == 2


def test_an_open_cursor_is_reported_before_any_price(box):
    statement = box.statement()
    statement.ok("SQLExecDirectW", shop.CHEAP, NTS)
    assert statement.execute(shop.COSTLY) == odbc.ERROR
    assert statement.diagnostics()[0].state == "24000"


def test_the_transaction_survives_a_refusal(box):
    connection = box.connect(autocommit=False)
    cursor = connection.cursor()
    assert cursor.execute(shop.TOUCH, 1).rowcount == 1
    refusal(cursor, shop.COSTLY)
    assert cursor.execute("SELECT @@TRANCOUNT").fetchval() == 1
    connection.commit()


def test_a_refusal_sends_nothing_on_the_callers_connection(box, server):
    connection = box.connect(autocommit=False)
    connection.execute(shop.WRITE)
    cursor, before = connection.cursor(), server.record()
    (write,) = before.ran("UPDATE")
    refusal(cursor, shop.COSTLY)
    assert server.record().connections[write.connection] == before.connections[write.connection]
    connection.commit()
    events = server.record().events[len(before.events) :]
    assert [e.kind for e in events if e.connection == write.connection] == ["commit", "begin"]


def test_pricing_is_one_round_trip_on_a_connection_that_outlives_its_caller(box, server):
    first = box.connect()
    first.execute(shop.CHEAP).fetchall()
    first.close()
    before = server.record()
    side = before.planned("id = 7")[0].connection
    box.connect().execute(shop.ACCOUNTS).fetchall()
    after = server.record()
    assert after.planned("dbo.accounts")[0].connection == side
    assert after.connections[side].round_trips == before.connections[side].round_trips + 1


def test_a_cached_price_is_not_asked_for_again(box, server):
    box.limit(shop.LIMIT, cache_seconds=60)
    for _ in range(2):
        connection = box.connect()
        assert is_allowed(connection, shop.CHEAP)
        assert not is_allowed(connection, shop.COSTLY)
    record = server.record()
    assert len(record.planned("dbo.orders")) == 2
    assert [event.text for event in record.ran("dbo.orders")] == [shop.CHEAP] * 2


@pytest.mark.parametrize(
    ("script", "native"),
    [
        ({"plan_fault": "missing"}, CHECK_FAILED),
        ({"plan_fault": "cut"}, CHECK_FAILED),
        ({"plan_fault": "garbled"}, CHECK_FAILED),
        ({"plan_fault": "drop"}, CHECK_FAILED),
        ({"plan_xml": ""}, CHECK_FAILED),
        ({"plan_xml": "<html/>"}, CHECK_FAILED),
        ({"shape": "none"}, UNPRICED),
    ],
    ids=str,
)
def test_no_price_is_not_a_price_of_zero(box, server, script, native):
    server.add(Rule("mystery", **script))
    statement = box.statement()
    refused(statement, statement.execute("DELETE FROM mystery"), native)
    assert not server.record().ran("mystery")
    assert statement.query(shop.CHEAP) == [("7",)]
