"""unixODBC's connection pool, which a process turns on once and for all."""

from tests.clients import shop

PROGRAM = """
import sys, time, pyodbc
string, cheap, costly, pause = sys.argv[1:]
for wait in (float(pause), 0):
    connection = pyodbc.connect(string, autocommit=True)
    try:
        connection.execute(costly)
    except pyodbc.ProgrammingError as error:
        print("90001" in str(error), connection.execute(cheap).fetchall())
    connection.close()
    time.sleep(wait)
"""


def callers(box, server, timeout, pause):
    box.drivers["ODBC"] = {"Pooling": "Yes"}
    string = box.by_driver(box.add_twin(CPTimeout=timeout))
    result = box.python(PROGRAM, string, shop.CHEAP, shop.COSTLY, str(pause))
    assert result.stdout.splitlines() == ["True [(7,)]"] * 2
    record = server.record()
    assert not record.ran("amount")
    return [event.connection for event in record.ran("id = 7")]


def test_a_reused_connection_is_still_guarded(box, server):
    first, second = callers(box, server, timeout=60, pause=0)
    assert first == second


def test_an_expired_connection_is_replaced(box, server):
    first, second = callers(box, server, timeout=1, pause=2.1)
    assert first != second
