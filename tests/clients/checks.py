"""Assertions that several topics share."""

import re
import time

import pyodbc
import pytest

from tests.clients import odbc

OVER_LIMIT, UNPRICED, CHECK_FAILED, STOPPED, CAPPED = 90001, 90002, 90003, 90004, 90005
NEVER = 30  # seconds: a scripted wait that only a cancel ends
LOST = "transaction was rolled back"


def refusal(cursor, sql, *values, native=OVER_LIMIT):
    """The text with which pyodbc's statement is refused."""
    with pytest.raises(pyodbc.ProgrammingError) as caught:
        cursor.execute(sql, *values)
    state, text = caught.value.args
    found = re.fullmatch(r"\[42000] (\[CostFence].*) \((\d+)\) \(SQL\w+\)", text, re.DOTALL)
    assert found, text
    assert (state, int(found[2])) == ("42000", native), text
    return found[1]


def cut_short(cursor, native=CAPPED):
    """The text with which pyodbc's reading of the rows fails."""
    with pytest.raises(pyodbc.ProgrammingError, match=rf"\({native}\)") as caught:
        cursor.fetchall()
    return caught.value.args[1]


def failed(handle, code, native):
    """The text with which a C API call failed, in the form that all of CostFence's errors have."""
    assert code == odbc.ERROR
    (record,) = handle.diagnostics()
    assert (record.state, record.native) == ("42000", native), record
    assert record.message.startswith("[CostFence]")
    assert len(record.message.encode()) <= 499
    return record.message


def refused(statement, code, native=OVER_LIMIT):
    message = failed(statement, code, native)
    assert "not run" in message
    return message


def stopped(handle, code):
    """Also fits a commit that failed because of a stop."""
    return failed(handle, code, STOPPED)


def capped(statement, code):
    return failed(statement, code, CAPPED)


def is_allowed(connection, sql):
    try:
        connection.execute(sql).fetchall()
    except pyodbc.ProgrammingError as error:
        if f"({OVER_LIMIT})" not in error.args[1]:
            raise
        return False
    return True


def eventually(condition, seconds=20.0):
    deadline = time.monotonic() + seconds
    while True:
        expired = time.monotonic() > deadline
        if condition():
            return
        assert not expired, f"still false after {seconds} s"
        time.sleep(0.02)


def manual_commit(box):
    """A C API connection with autocommit off, and a statement on it."""
    connection = box.handle().connect(box.guarded)
    connection.ok("SQLSetConnectAttrW", odbc.ATTR_AUTOCOMMIT, 0, 0)
    return connection, connection.statement()
