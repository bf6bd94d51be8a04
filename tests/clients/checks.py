"""Assertions that several topics share."""

import re
import time

import pyodbc
import pytest

from tests.clients import odbc

OVER_LIMIT, UNPRICED, CHECK_FAILED = 90001, 90002, 90003
STOPPED = 90004


def refusal(cursor, sql, *values, native=OVER_LIMIT):
    """The text with which pyodbc's statement is refused."""
    with pytest.raises(pyodbc.ProgrammingError) as caught:
        cursor.execute(sql, *values)
    state, text = caught.value.args
    found = re.fullmatch(r"\[42000] (\[CostFence].*) \((\d+)\) \(SQL\w+\)", text, re.DOTALL)
    assert found, text
    assert (state, int(found[2])) == ("42000", native), text
    return found[1]


def refused(statement, code, native=OVER_LIMIT):
    """The text with which a C API call was refused, in the form that every refusal has."""
    assert code == odbc.ERROR
    (record,) = statement.diagnostics()
    assert (record.state, record.native) == ("42000", native), record
    assert record.message.startswith("[CostFence]")
    assert "not run" in record.message
    assert len(record.message.encode()) <= 499
    return record.message


def is_allowed(connection, sql):
    try:
        connection.execute(sql).fetchall()
    except pyodbc.ProgrammingError as error:
        if f"({OVER_LIMIT})" not in error.args[1]:
            raise
        return False
    return True


def eventually(condition, seconds=5.0):
    deadline = time.monotonic() + seconds
    while True:
        expired = time.monotonic() > deadline
        if condition():
            return
        assert not expired, f"still false after {seconds} s"
        time.sleep(0.02)


def stopped(handle, code):
    """The text with which a C API call was stopped, or a commit failed because of a stop."""
    assert code == odbc.ERROR
    (record,) = handle.diagnostics()
    assert (record.state, record.native) == ("42000", STOPPED), record
    assert len(record.message.encode()) <= 499
    return record.message


def manual_commit(box):
    """A C API connection with autocommit off, and a statement on it."""
    connection = box.handle().connect(box.guarded)
    connection.ok("SQLSetConnectAttrW", odbc.ATTR_AUTOCOMMIT, 0, 0)
    return connection, connection.statement()
