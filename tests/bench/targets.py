"""The servers that are timed, each with the same small shop, bare and guarded."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pyodbc

from tests.clients import drivers
from tests.postgresql.cluster import Cluster, cluster
from tests.postgresql.relay import Relay
from tests.server import Rule, StandIn

BUILD = drivers.shim("").parent
LARGE_PLAN = drivers.ROOT.parent / "shared/showplans/html-query-plan/batch_hash_table_build.sqlplan"

BY_KEY = "SELECT id FROM orders WHERE id = ?"
INSERT = "INSERT INTO notes (id, note) VALUES (?, ?)"
MANY_ROWS = "SELECT id, note FROM million"
ROWS = 1_000_000
LATENCY = 0.001

# Policy entries, by what they add to a limit.
BUDGET = {"per": "1h", "statements": 1e9, "tokens": 1e12}
POLICIES: Mapping[str, Mapping[str, object]] = {
    "plain": {},
    "audited": {"audit": "audit.jsonl"},
    "budgeted": {"budgets": [BUDGET], "ledger": "ledger.db"},
    "with_approvals": {"approvals": {"expires": "1h"}, "ledger": "ledger.db"},
    "row_cap": {"max_rows": 10**7},
    "both_caps": {"max_rows": 10**7, "max_result_tokens": 10**8},
}


def lookup(number: int) -> str:
    return f"SELECT id FROM orders WHERE id = {number}"


def costly(number: int) -> str:
    return f"SELECT a.id FROM orders a, orders b WHERE a.id <> {number}"


@dataclass(frozen=True)
class Target:
    name: str
    dsn: str  # of the bare driver; its guarded twin has "_guarded" at the end
    limit: float
    latency: float
    round_trips: Callable[[], int] | None = None
    stand_in: StandIn | None = None

    @property
    def bare(self) -> str:
        return f"DSN={self.dsn};{self.login}"

    @property
    def login(self) -> str:
        # Microsoft's driver takes no login from a DSN.
        return "UID=agent;PWD=unchecked" if self.stand_in else ""

    def guarded(self, policy: str = "plain") -> str:
        return f"DSN={self.dsn}_guarded;CostFencePolicy={policy};{self.login}"


def install(folder: Path, target: Target, driver: drivers.Driver, keys: dict[str, str]) -> Target:
    """Writes the files that an operator would."""
    guarded = f"CostFence {driver.name}"
    drivers.write_ini(
        folder / "odbcinst.ini",
        {
            driver.name: {"Driver": driver.library},
            guarded: {"Driver": driver.shim, "Target": driver.name},
        },
    )
    drivers.write_ini(
        folder / "odbc.ini",
        {
            target.dsn: {"Driver": driver.name, **keys},
            f"{target.dsn}_guarded": {"Driver": guarded, **keys},
        },
    )
    entries = {name: {"max_cost": target.limit, **extra} for name, extra in POLICIES.items()}
    (folder / "policy.yaml").write_text(json.dumps({"dsns": entries}))
    os.environ["COSTFENCE_POLICY_FILE"] = str(folder / "policy.yaml")
    return target


@contextmanager
def stand_in(folder: Path, latency: float) -> Iterator[Target]:
    catalog = [f"c{n} nvarchar(128)" for n in range(6)]
    rules = (
        Rule("costfence catalog", columns=catalog, rows=[("unique", "pk", "id", None, None, None)]),
        Rule("orders a, orders b", cost=412),
        Rule("FROM orders WHERE id", key="id", columns=["id int"], rows=[(7,)]),
        Rule("FROM million", columns=["id int"], rows=[(7,)] * 100, endless=True),
        Rule("FROM #mine", columns=["id int"]),
        Rule("ProductVersion", columns=["v nvarchar(20)"], rows=[("16.0.1000.6",)]),
        Rule(r"schema_name\(\)", columns=["v nvarchar(20)"], rows=[("dbo",)]),
        Rule("sys.system_views", columns=["v nvarchar(20)"], rows=[("dm_exec_sessions",)]),
        Rule("transaction_isolation_level", columns=["v nvarchar(20)"], rows=[("READ COMMITTED",)]),
    )
    with StandIn(*rules) as server:
        server.configure(latency=latency, recording=False)
        target = Target(
            f"Microsoft's driver and the stand-in, {latency * 1000:g} ms added to a round trip",
            f"stand_in_{latency * 1000:g}",
            50,
            latency,
            lambda: sum(each.round_trips for each in server.record().connections.values()),
            server,
        )
        driver = drivers.microsoft()
        keys = {**driver.address(server.host, server.port), "Database": "shop"}
        yield install(folder, target, driver, keys)


@contextmanager
def postgresql(folder: Path, latency: float) -> Iterator[Target]:
    library = drivers.debian_library("psqlodbcw.so")
    driver = drivers.Driver("PostgreSQL Unicode", library, drivers.shim("libcostfence.so"))

    def keys(server: Cluster) -> dict[str, str]:
        return {
            "Servername": "127.0.0.1",
            "Port": str(server.port),
            "Database": "postgres",
            "Username": "postgres",
            "Password": server.password,
        }

    with cluster() as server, Relay(server.port, latency) as relay:
        string = f"Driver={library};{server.address()}"
        with closing(pyodbc.connect(string, autocommit=True)) as connection:
            connection.execute(
                "CREATE TABLE orders (id int PRIMARY KEY);"
                "CREATE TABLE notes (id int, note varchar(20));"
                "CREATE TABLE letters (body text);"
                "INSERT INTO orders SELECT generate_series(1, 100000);"
                "CREATE TABLE million AS SELECT id, 'note ' || id AS note "
                f"FROM generate_series(1, {ROWS}) id;"
                "ANALYZE"
            )
        target = Target(
            f"psqlODBC and PostgreSQL, {latency * 1000:g} ms added to a round trip",
            f"postgresql_{latency * 1000:g}",
            1e5,
            latency,
            relay.round_trips if latency else None,
        )
        reached = replace(server, port=relay.port) if latency else server
        yield install(folder, target, driver, keys(reached))
