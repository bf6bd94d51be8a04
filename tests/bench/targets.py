"""The servers that are timed, each with the same small shop and three ways to reach it."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyodbc

from tests.clients import drivers
from tests.postgresql.cluster import cluster
from tests.server import Rule, StandIn

BY_KEY = "SELECT id FROM orders WHERE id = ?"
INSERT = "INSERT INTO notes (id, note) VALUES (?, ?)"
MANY_ROWS = "SELECT id, note FROM million"
ROWS = 1_000_000


def lookup(number: int) -> str:
    return f"SELECT id FROM orders WHERE id = {number}"


def costly(number: int) -> str:
    return f"SELECT a.id FROM orders a, orders b WHERE a.id <> {number}"


@dataclass(frozen=True)
class Target:
    name: str
    bare: str
    fence: str  # takes CostFencePolicy, which names an entry of write_policy
    limit: float
    server: StandIn | None = None

    @property
    def round_trips(self) -> Callable[[], int] | None:
        if (server := self.server) is None:
            return None
        return lambda: sum(each.round_trips for each in server.record().connections.values())

    def guarded(self, policy: str = "plain") -> str:
        return f"{self.fence};CostFencePolicy={policy}"


def write_policy(folder: Path, limit: float) -> None:
    budgeted = {"budgets": [{"per": "1h", "statements": 100}], "ledger": "ledger.db"}
    extras: dict[str, Mapping[str, object]] = {
        "plain": {},
        "audited": {"audit": "audit.jsonl"},
        "budgeted": budgeted,
    }
    entries = {name: {"max_cost": limit, **keys} for name, keys in extras.items()}
    (folder / "policy.yaml").write_text(json.dumps({"dsns": entries}))
    os.environ["COSTFENCE_POLICY_FILE"] = str(folder / "policy.yaml")


@contextmanager
def stand_in(folder: Path, latency: float) -> Iterator[Target]:
    catalog = [f"c{n} nvarchar(128)" for n in range(6)]
    rules = (
        Rule("costfence catalog", columns=catalog, rows=[("unique", "pk", "id", None, None, None)]),
        Rule("orders a, orders b", cost=412),
        Rule("FROM orders WHERE id", key="id", columns=["id int"], rows=[(7,)]),
        Rule("ProductVersion", columns=["v nvarchar(20)"], rows=[("16.0.1000.6",)]),
        Rule(r"schema_name\(\)", columns=["v nvarchar(20)"], rows=[("dbo",)]),
        Rule("sys.system_views", columns=["v nvarchar(20)"], rows=[("dm_exec_sessions",)]),
        Rule("transaction_isolation_level", columns=["v nvarchar(20)"], rows=[("READ COMMITTED",)]),
    )
    driver = drivers.microsoft()
    write_policy(folder, 50)
    with StandIn(*rules) as server:
        server.configure(latency=latency, recording=False)
        keys = (
            f"Server={server.host},{server.port};Encrypt=no;Database=shop;UID=agent;PWD=unchecked"
        )
        yield Target(
            f"the stand-in at {latency * 1000:g} ms a round trip, Microsoft's driver",
            f"Driver={driver.library};{keys}",
            f"Driver={driver.shim};CostFenceTarget={driver.library};{keys}",
            50,
            server,
        )


@contextmanager
def postgresql(folder: Path) -> Iterator[Target]:
    driver = drivers.debian_library("psqlodbcw.so")
    write_policy(folder, 1e5)
    with cluster() as server:
        bare = f"Driver={driver};{server.address()}"
        with closing(pyodbc.connect(bare, autocommit=True)) as connection:
            connection.execute(
                "CREATE TABLE orders (id int PRIMARY KEY);"
                "CREATE TABLE notes (id int, note varchar(20));"
                "INSERT INTO orders SELECT generate_series(1, 100000);"
                "CREATE TABLE million AS SELECT id, 'note ' || id AS note "
                f"FROM generate_series(1, {ROWS}) id;"
                "ANALYZE"
            )
        fence = f"Driver={drivers.shim('libcostfence.so')};CostFenceTarget={driver}"
        yield Target("PostgreSQL, psqlODBC", bare, f"{fence};{server.address()}", 1e5)
