"""A small SQLite database behind engine none, for tests of budgets that need no prices."""

import json
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import pyodbc
import pytest

from tests.clients import drivers
from tests.clients.checks import CHECK_FAILED, refusal

SPENT, WRAP_UP = 90006, 90007
QUERY = "SELECT n FROM t WHERE n = 1"
PRELUDE = f"""
import os, sys, pyodbc
connection = pyodbc.connect(sys.argv[1], autocommit=True)
def attempt():
    try:
        return bool(connection.execute({QUERY!r}).fetchall())
    except pyodbc.ProgrammingError as error:
        assert "({SPENT})" in error.args[1], error
        return False
"""


def outcomes(connection, times, sql=QUERY):
    """The native error of each attempt, or 0 where it ran."""
    found = []
    for _ in range(times):
        try:
            connection.execute(sql).close()
            found.append(0)
        except pyodbc.ProgrammingError as error:
            found.append(int(re.search(r"\((\d+)\) \(SQL", error.args[1])[1]))
    return found


def failure(connection):
    """What a statement is told when the ledger cannot be used."""
    return refusal(connection.cursor(), QUERY, native=CHECK_FAILED)


def leave_room(period, seconds=20):
    """Waits for the next period unless this one has so many seconds to go."""
    if (left := period - time.time() % period) < seconds:
        time.sleep(left + 0.01)


class Budgeted:
    def __init__(self, folder, cleanup):
        self.folder = folder
        self.cleanup = cleanup
        with closing(sqlite3.connect(folder / "data.db")) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE t AS SELECT 1 AS n")

    def policy(self, ledger, *budgets, **settings):
        settings |= {"engine": "none", "ledger": str(ledger), "budgets": budgets}
        (self.folder / "policy.yaml").write_text(json.dumps({"defaults": settings}))

    def string(self, agent="ann", run="1"):
        return (
            f"Driver={drivers.shim('libcostfencea.so')};CostFenceTarget=libsqlite3odbc.so;"
            f"Database={self.folder}/data.db;CostFenceAgent={agent};CostFenceRun={run}"
        )

    def connect(self, **identity):
        connection = pyodbc.connect(self.string(**identity), autocommit=True)
        return self.cleanup.enter_context(closing(connection))

    def start(self, code):
        """Another process, which has `connection` and `attempt()`."""
        command = [sys.executable, "-u", "-c", PRELUDE + code, self.string()]
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        return process


@pytest.fixture
def lite(tmp_path, monkeypatch):
    monkeypatch.setenv("COSTFENCE_POLICY_FILE", str(tmp_path / "policy.yaml"))
    with ExitStack() as cleanup:
        yield Budgeted(tmp_path, cleanup)
