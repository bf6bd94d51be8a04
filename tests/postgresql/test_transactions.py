"""Pricing on the caller's connection never starts, ends or spoils its transaction."""

import pyodbc
import pytest

from tests.clients.checks import refusal
from tests.postgresql.yard import HEAVY, OPTIONS, PROTOCOLS

TEMPORARY = "CREATE TEMP TABLE mine (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)"


@pytest.mark.parametrize("autocommit", [True, False])
@pytest.mark.parametrize("options", PROTOCOLS + OPTIONS[1:])
def test_earlier_writes_are_neither_lost_nor_committed(yard, options, autocommit):
    connection = yard.connect(options, autocommit)
    cursor = connection.execute(TEMPORARY)
    if autocommit:
        cursor.execute("BEGIN")
    cursor.execute("INSERT INTO notes VALUES (1)")
    refusal(cursor, HEAVY)
    for mistake in ["SELEC 1", "SELECT * FROM nope", "SELECT 1 / 0"]:
        with pytest.raises(pyodbc.Error):
            cursor.execute(mistake)
    cursor.execute("INSERT INTO notes VALUES (?)", 2)
    assert yard.notes() == []
    cursor.execute("COMMIT") if autocommit else connection.commit()
    assert (yard.runs(), yard.notes()) == (0, [1, 2])


@pytest.mark.parametrize("options", OPTIONS)
def test_pricing_starts_no_transaction(yard, options):
    connection = yard.connect(options, autocommit=False)
    cursor = connection.execute(TEMPORARY).execute("SET search_path = public")
    connection.commit()
    refusal(cursor, HEAVY)
    cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    yard.admin.execute("INSERT INTO notes VALUES (1)")
    assert cursor.execute("SELECT count(*) FROM notes").fetchval() == 1
    yard.admin.execute("INSERT INTO notes VALUES (2)")
    assert cursor.execute("SELECT count(*) FROM notes").fetchval() == 1


def test_a_failed_transaction_stays_failed(yard):
    cursor = yard.connect("Protocol=7.4-0").execute(TEMPORARY).execute("BEGIN")
    cursor.execute("INSERT INTO notes VALUES (1)").execute("SAVEPOINT s")
    with pytest.raises(pyodbc.IntegrityError):
        cursor.execute("INSERT INTO notes VALUES (1)")
    with pytest.raises(pyodbc.Error, match="25P02"):
        cursor.execute("INSERT INTO notes VALUES (2)")
    cursor.execute("ROLLBACK TO s").execute("INSERT INTO notes VALUES (3)").execute("COMMIT")
    assert yard.notes() == [1, 3]


@pytest.mark.parametrize("options", PROTOCOLS)
def test_statements_are_priced_after_a_failed_commit(yard, options):
    cursor = yard.connect(options).execute(TEMPORARY).execute("BEGIN")
    cursor.execute("INSERT INTO mine VALUES (1), (1)")
    with pytest.raises(pyodbc.IntegrityError):
        cursor.execute("COMMIT")
    cursor.execute("INSERT INTO notes VALUES (1)")
    assert yard.notes() == [1]


@pytest.mark.parametrize("autocommit", [True, False])
def test_an_open_cursor_outlives_pricing(yard, autocommit):
    connection = yard.connect("UseDeclareFetch=1;Fetch=2", autocommit)
    connection.execute(TEMPORARY).commit()
    for row in connection.execute("SELECT n FROM big WHERE n <= 7"):
        connection.execute("INSERT INTO notes VALUES (?)", row.n)
        refusal(connection.cursor(), HEAVY)
    connection.commit()
    assert yard.notes() == list(range(1, 8))
