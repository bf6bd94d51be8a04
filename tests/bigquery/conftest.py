"""The mock API behind a real ODBC driver, SQLite's. No test contacts Google."""

import json
import re
import sqlite3
from contextlib import ExitStack, closing

import pyodbc
import pytest

from tests.bigquery.mock_api import GIB, estimate, serving
from tests.clients import drivers

POSTS_TABLE = {
    "type": "TABLE",
    "numBytes": str(30 * GIB),
    "numRows": "23000000",
    "timePartitioning": {"type": "DAY", "field": "creation_date"},
    "clustering": {"fields": ["tags", "owner_id"]},
}


@pytest.fixture
def api():
    with serving() as mock:
        mock.tables["public-data.forum.posts"] = POSTS_TABLE
        mock.rules += [
            ("body LIKE", estimate(14.09 * GIB)),
            ("creation_date >", estimate(1.8 * GIB)),
        ]
        yield mock
    # Whatever a test did, nothing was sent that could run a query.
    for request in mock.requests:
        if request.method == "GET":
            assert re.fullmatch(
                r"/bigquery/v2/projects/[^/]+/datasets/[^/]+/tables/[^/]+", request.path
            )
        else:
            assert (request.method, request.path.rsplit("/", 1)[1]) == ("POST", "jobs")
            assert request.body["configuration"]["dryRun"] is True
            assert request.body["configuration"]["query"]["useQueryCache"] is False


class Warehouse:
    def __init__(self, api, folder, cleanup):
        self.api, self.folder, self.cleanup = api, folder, cleanup
        self.policy_file, self.database = folder / "policy.yaml", folder / "forum.db"
        with closing(sqlite3.connect(self.database)) as database, database:
            database.execute("CREATE TABLE posts (id INTEGER, body TEXT, creation_date TEXT)")
            database.execute("INSERT INTO posts VALUES (1, 'about odbc', '2026-03-09')")
        # It prints token-1, token-2 and so on.
        counter = folder / "tokens"
        self.token_command = ["sh", "-c", 'echo >>"$0"; echo token-$(wc -l <"$0")', str(counter)]
        self.policy()

    def policy(self, bigquery=None, **keys):
        own = {"endpoint": self.api.url, "token_command": self.token_command, **(bigquery or {})}
        entry = {"engine": "bigquery", "max_scan": "10 GiB", "bigquery": own, **keys}
        entry = {key: value for key, value in entry.items() if value is not None}
        self.policy_file.write_text(json.dumps({"dsns": {"warehouse": entry}}))

    def string(self, keys="Catalog=billing;DefaultDataset=forum;SessionLocation=US"):
        return (
            f"Driver={drivers.shim('libcostfencea.so')};CostFenceTarget=libsqlite3odbc.so;"
            f"CostFencePolicy=warehouse;Database={self.database};{keys}"
        )

    def cursor(self, *keys):
        connection = pyodbc.connect(self.string(*keys), autocommit=True)
        return self.cleanup.enter_context(closing(connection)).cursor()

    def posts(self):
        with closing(sqlite3.connect(self.database)) as database:
            return database.execute("SELECT count(*) FROM posts").fetchone()[0]


@pytest.fixture
def warehouse(api, tmp_path, monkeypatch):
    monkeypatch.setenv("COSTFENCE_POLICY_FILE", str(tmp_path / "policy.yaml"))
    with ExitStack() as cleanup:
        yield Warehouse(api, tmp_path, cleanup)
