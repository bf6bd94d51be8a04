"""Transactions, attributes and cancelling are the same with the shim and without."""

from concurrent.futures import ThreadPoolExecutor
from ctypes import c_int, c_short, c_ssize_t, create_string_buffer

from tests.clients import odbc, shop
from tests.clients.checks import NEVER, eventually
from tests.clients.odbc import ERROR, NTS
from tests.server import Rule

SERIALIZABLE = 8


def test_transactions(compare):
    def scenario(connection):
        statement = connection.statement()
        connection.ok("SQLSetConnectAttrW", odbc.ATTR_AUTOCOMMIT, 0, 0)
        for ending in (odbc.COMMIT, odbc.ROLLBACK):
            statement.ok("SQLExecDirectW", shop.WRITE, NTS)
            assert statement.query("SELECT @@TRANCOUNT") == [("1",)]
            assert connection.end_transaction(ending) == odbc.SUCCESS
        statement.ok("SQLExecDirectW", shop.TOUCH.replace("?", "2"), NTS)
        assert odbc.invoke("SQLEndTran", odbc.ENV, connection.environment, odbc.ROLLBACK) == 0
        connection.ok("SQLSetConnectAttrW", odbc.ATTR_AUTOCOMMIT, 1, 0)
        assert statement.query("SELECT @@TRANCOUNT") == [("0",)]

    compare(scenario)


def test_attributes_set_before_connecting(compare):
    attributes = {
        odbc.ATTR_AUTOCOMMIT: 0,
        odbc.ATTR_LOGIN_TIMEOUT: 17,
        odbc.ATTR_TXN_ISOLATION: SERIALIZABLE,
        odbc.ATTR_PACKET_SIZE: 8192,
    }

    def before(connection):
        for attribute, value in attributes.items():
            connection.ok("SQLSetConnectAttrW", attribute, value, 0)

    def scenario(connection):
        read = {name: connection.number("SQLGetConnectAttrW", name) for name in attributes}
        assert read[odbc.ATTR_AUTOCOMMIT] == 0
        assert read[odbc.ATTR_TXN_ISOLATION] == SERIALIZABLE
        assert connection.statement().query(shop.CHEAP) == [("7",)]

    compare(scenario, before)


def test_catalog_set_before_connecting(box, server, microsoft_only):
    del box.keys["Database"]
    for driver in (box.driver.name, box.twin):
        connection = box.handle()
        connection.ok("SQLSetConnectAttrW", odbc.ATTR_CURRENT_CATALOG, "archive", NTS)
        connection.connect(box.by_driver(driver)).statement().query(shop.CHEAP)
    record = server.record()
    events = record.ran("dbo.orders") + record.planned("dbo.orders")
    assert [event.database for event in events] == ["archive"] * 3


def test_catalog_changed_later(compare, server):
    def scenario(connection):
        connection.ok("SQLSetConnectAttrW", odbc.ATTR_CURRENT_CATALOG, "archive", NTS)
        name = create_string_buffer(100)
        connection.ok("SQLGetConnectAttrW", odbc.ATTR_CURRENT_CATALOG, name, 100, c_int())
        assert odbc.text_of(name) == "archive"
        assert connection.statement().query(shop.CHEAP) == [("7",)]

    compare(scenario)


def test_statement_and_driver_specific_attributes(compare):
    def scenario(connection):
        statement, value = connection.statement(), c_ssize_t()
        statement.ok("SQLSetStmtAttrW", odbc.ATTR_QUERY_TIMEOUT, 9, 0)
        assert statement.number("SQLGetStmtAttrW", odbc.ATTR_QUERY_TIMEOUT) == 9
        statement.call("SQLSetStmtAttrW", 1232, 0, odbc.IS_INTEGER)  # SQL_SOPT_SS_DEFER_PREPARE
        connection.call("SQLSetConnectAttrW", 1217, 0, odbc.IS_INTEGER)  # SQL_COPT_SS_QUOTED_IDENT
        for attribute in (*range(15), 1225, 1227, 1232, 1233, odbc.SS_PARAM_FOCUS):
            statement.call("SQLGetStmtAttrW", attribute, value, 0, None)
            statement.note(attribute, value.value)
        for attribute in (odbc.ATTR_CONNECTION_DEAD, 1217, 1218, 1224, 54321):
            connection.call("SQLGetConnectAttrW", attribute, value, 0, None)
            connection.note(attribute, value.value)
        name = create_string_buffer(100)
        statement.ok("SQLSetCursorNameW", "mine", NTS)
        statement.ok("SQLGetCursorNameW", name, 50, c_short())
        assert odbc.text_of(name) == "mine"

    compare(scenario)


def test_reset_of_a_pooled_connection(compare, server, microsoft_only):
    def scenario(connection):
        connection.ok("SQLSetConnectAttrW", odbc.ATTR_RESET_CONNECTION, 1, odbc.IS_INTEGER)
        assert connection.statement().query(shop.CHEAP) == [("7",)]

    compare(scenario)
    assert len(server.record().find("reset")) == 2


def test_cancel_from_another_thread(compare, server):
    server.add(Rule("sleepy", delay=NEVER))

    def scenario(connection):
        statement, earlier = connection.statement(), len(server.record().ran("sleepy"))
        with ThreadPoolExecutor() as threads:
            running = threads.submit(statement.execute, "SELECT n FROM sleepy")
            eventually(lambda: len(server.record().ran("sleepy")) > earlier)
            assert odbc.invoke("SQLCancel", statement) == odbc.SUCCESS
            assert running.result() == ERROR
        assert statement.transcript[-1][2][0].state == "HY008"
        assert statement.query(shop.CHEAP) == [("7",)]

    compare(scenario)


def test_connection_lost(compare, server):
    server.add(Rule("doomed", drop=True))

    def scenario(connection):
        assert connection.statement().execute("SELECT n FROM doomed") == ERROR
        connection.number("SQLGetConnectAttrW", odbc.ATTR_CONNECTION_DEAD)

    compare(scenario)
