"""The same four statements on a throwaway PostgreSQL, whose optimizer and times are real."""

import os
import sys
import tempfile
import time
from pathlib import Path

import pyodbc

from demo import shop
from tests.clients import drivers
from tests.postgresql.cluster import cluster

HERE = Path(__file__).parent


def translated(sql: str) -> str:
    return sql.replace("dbo.", "").replace("YEAR(order_date)", "EXTRACT(year FROM order_date)")


def seconds_to_answer(connection: pyodbc.Connection, sql: str) -> float:
    """Until the last row, or the refusal."""
    start = time.perf_counter()
    try:
        connection.execute(sql).fetchall()
    except pyodbc.ProgrammingError as error:
        if "[CostFence]" not in error.args[1]:
            raise
    return time.perf_counter() - start


def main() -> None:
    print(
        "\n\nPart two: a real PostgreSQL, with 4 accounts and 100,000 orders. Policy: postgresql."
    )
    with cluster() as server, tempfile.TemporaryDirectory() as folder:
        os.environ.update(drivers.odbc_environment(Path(folder)))
        os.environ["COSTFENCE_POLICY_FILE"] = str(HERE / "policy.yaml")
        target = drivers.debian_library("psqlodbcw.so")
        bare = pyodbc.connect(f"Driver={target};{server.address()}", autocommit=True)
        bare.execute((HERE / "seed.postgresql.sql").read_text())
        guarded = pyodbc.connect(
            f"Driver={drivers.shim('libcostfence.so')};CostFenceTarget={target};"
            f"CostFencePolicy=postgresql;{server.address()}",
            autocommit=True,
        )
        as_expected = shop.show_all(guarded, translated)

        # With a comment of its own, so that the verdict does not come from the cache.
        cross_join = translated(shop.CROSS_JOIN) + " /* timed */"
        refusing, running = (seconds_to_answer(each, cross_join) for each in (guarded, bare))
        print(f"\nRefusing the join took {refusing * 1000:.1f} ms.", end=" ")
        print(f"Running it without CostFence took {running * 1000:.0f} ms.")
        guarded.close()
        bare.close()
    if not as_expected:
        sys.exit(shop.UNEXPECTED)


if __name__ == "__main__":
    main()
