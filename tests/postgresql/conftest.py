"""One real PostgreSQL for the whole run, reached through psqlODBC with and without the shim."""

import json
from contextlib import ExitStack, closing

import pyodbc
import pytest

from tests.clients import drivers
from tests.postgresql.cluster import cluster
from tests.postgresql.other_databases import mariadb, target  # noqa: F401
from tests.postgresql.yard import yard  # noqa: F401


@pytest.fixture(scope="session")
def postgres():
    with cluster() as running:
        yield running


class Fence:
    """Connection strings and connections that share one policy entry."""

    def __init__(self, policy_file, cleanup):
        self.policy_file = policy_file
        self.cleanup = cleanup
        self.policy(max_cost=1000)

    def policy(self, **settings):
        self.policy_file.write_text(json.dumps({"dsns": {"test": settings}}))

    def bare(self, keys, library="psqlodbcw.so"):
        return f"Driver={drivers.debian_library(library)};{keys}"

    def guarded(self, keys, library="psqlodbcw.so", shim="libcostfence.so"):
        return f"Driver={drivers.shim(shim)};CostFenceTarget={library};CostFencePolicy=test;{keys}"

    def connect(self, string, autocommit=True):
        return self.cleanup.enter_context(closing(pyodbc.connect(string, autocommit=autocommit)))


@pytest.fixture
def fence(tmp_path, monkeypatch):
    monkeypatch.setenv("COSTFENCE_POLICY_FILE", str(tmp_path / "policy.yaml"))
    with ExitStack() as cleanup:
        yield Fence(tmp_path / "policy.yaml", cleanup)
