"""Prices follow the caller's database, login, settings, temp tables and transaction."""

import pytest

from tests.clients import odbc, shop
from tests.clients.checks import CHECK_FAILED, UNPRICED, is_allowed, refusal, refused
from tests.server import Error, Rule

QUERY = "SELECT id FROM dbo.events"


@pytest.fixture(autouse=True)
def cached(box):
    box.limit(shop.LIMIT, cache_seconds=60)


@pytest.mark.parametrize("use", ["USE other", "SELECT 1; USE [other]"])
def test_pricing_follows_use(box, server, use):
    server.add(Rule("events", database="other", cost=99))
    connection = box.connect()
    assert is_allowed(connection, QUERY)
    refusal(connection.cursor(), f"USE other; {QUERY}")
    assert is_allowed(connection, f"{QUERY} -- priced afresh")
    cursor = connection.execute(use)
    while cursor.nextset():
        pass
    assert not is_allowed(connection, QUERY)
    assert {event.database for event in server.record().ran("events")} == {"shop"}


def test_a_use_that_the_driver_hears_of_late(box, server, microsoft_only):
    server.add(Rule("events", database="other", cost=99))
    connection = box.handle().connect(box.guarded)
    first, second = connection.statement(), connection.statement()
    first.ok("SQLExecDirectW", f"{shop.FIRST_FOUR}; USE other", odbc.NTS)
    assert second.execute(QUERY) == odbc.ERROR  # the connection is busy
    while first.call("SQLMoreResults") in (odbc.SUCCESS, odbc.SUCCESS_WITH_INFO):
        pass
    refused(second, second.execute(QUERY))
    assert not server.record().ran("events")


def test_pricing_follows_a_change_of_catalog(box, server):
    server.add(Rule("events", database="other", cost=99))
    connection = box.handle().connect(box.guarded)
    statement = connection.statement()
    assert statement.query(QUERY) == []
    connection.ok("SQLSetConnectAttrW", odbc.ATTR_CURRENT_CATALOG, "other", 10)
    refused(statement, statement.execute(QUERY))


def test_a_verdict_is_not_shared_between_logins(box, server):
    server.add(Rule("events", login="intern", cost=99))
    assert is_allowed(box.connect(), QUERY)
    assert not is_allowed(box.connect(box.guarded.replace("UID=agent", "UID=intern")), QUERY)


@pytest.mark.parametrize(
    ("setting", "undo"), [("ANSI_NULLS OFF", "ANSI_NULLS ON"), ("FORCEPLAN ON", "FORCEPLAN OFF")]
)
def test_pricing_follows_settings(box, server, setting, undo):
    server.add(Rule("events", setting=setting, cost=99))
    connection = box.connect()
    assert is_allowed(connection, QUERY)
    assert not is_allowed(connection, f"SET {setting}; {QUERY}; SET {undo}")
    assert not is_allowed(connection, f"SET {setting}; EXEC('{QUERY}')")
    connection.execute(f"SET {setting}")
    assert not is_allowed(connection, QUERY)
    connection.execute(f"SET {undo}")
    assert is_allowed(connection, QUERY)
    assert len(server.record().ran("events")) == 2


def test_a_verdict_does_not_outlive_ddl(box, server):
    connection = box.connect()
    assert is_allowed(connection, QUERY)
    server.add(Rule("FROM dbo.events", cost=99))
    assert is_allowed(connection, QUERY)
    box.connect().execute("DROP INDEX i ON dbo.events")
    assert not is_allowed(connection, QUERY)


def test_a_temp_table_is_priced_where_it_lives_and_every_time(box, server):
    connection = box.connect()
    connection.execute("SELECT id INTO #t FROM dbo.accounts")
    assert is_allowed(connection, "SELECT id FROM #t")
    server.add(Rule("FROM #t", cost=99))
    assert not is_allowed(connection, "SELECT id FROM #t")
    for setting in ("SET FORCEPLAN ON", "USE other"):
        refusal(connection.cursor(), f"{setting}; SELECT id FROM #t", native=UNPRICED)
    assert not is_allowed(connection, "SET ANSI_NULLS ON; SELECT id FROM #t")
    assert connection.execute(shop.CHEAP).fetchval() == 7
    record = server.record()
    (ran,) = record.ran("FROM #t")
    assert {event.connection for event in record.planned("FROM #t")} == {ran.connection}


@pytest.mark.parametrize(
    "ddl", ["CREATE TABLE dbo.events (id int)", "ALTER TABLE events ADD n int"]
)
@pytest.mark.parametrize("suppressed", [False, True])
def test_a_table_changed_in_the_open_transaction(box, server, ddl, suppressed):
    server.configure(transaction_suppresses_showplan=suppressed)
    connection = box.connect(autocommit=False)
    cursor = connection.cursor()
    cursor.execute(ddl)
    if suppressed:
        refusal(cursor, QUERY, native=CHECK_FAILED)
    else:
        assert cursor.execute(QUERY).fetchall() == []
        refusal(cursor, shop.COSTLY)
    assert len(server.record().ran(QUERY)) == (not suppressed)
    connection.commit()
    assert cursor.execute(QUERY).fetchall() == []
    record = server.record()
    assert record.planned(QUERY)[-1].connection != record.ran(QUERY)[-1].connection


def test_an_impersonated_user_is_priced_on_the_callers_connection(box, server):
    connection = box.connect()
    for switch, on_caller in [("EXECUTE AS USER = 'reader'", True), ("REVERT", False)]:
        connection.execute(switch)
        assert is_allowed(connection, QUERY)
        record = server.record()
        planned, ran = record.planned(QUERY)[-1], record.ran(QUERY)[-1]
        assert (planned.connection == ran.connection) == on_caller


def test_identity_insert_where_the_server_checks_it_while_planning(box, server):
    error = Error(544, "Cannot insert explicit value for identity column in table 'events'.")
    server.add(Rule("^INSERT", plan_error=error, times=1))
    connection = box.connect()
    connection.execute("SET IDENTITY_INSERT dbo.events ON")
    assert connection.execute("INSERT dbo.events (id) VALUES (1)").rowcount == 1
    record = server.record()
    assert record.planned("^INSERT")[0].connection == record.ran("^INSERT")[0].connection
