"""What caps add to fetching from pyodbc. Run with `python -m tests.bench.caps`."""

import json
import os
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pyodbc

from tests.clients import drivers
from tests.postgresql.cluster import cluster

ROUNDS = 21
QUERY = "SELECT n, 'some text ' || n FROM generate_series(1, 50000) n"
POLICIES = {
    "no cap": {},
    "row cap": {"max_rows": 10**7},
    "both caps": {"max_rows": 10**7, "max_result_tokens": 10**8},
}


def fetch_seconds(connection: pyodbc.Connection) -> float:
    cursor = connection.execute(QUERY)
    start = time.thread_time()
    for _ in cursor:
        pass
    return time.thread_time() - start


def main() -> None:
    with ExitStack() as stack:
        postgres = stack.enter_context(cluster())
        policy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "policy.yaml"
        entries = {name: {"max_cost": 1e9, **caps} for name, caps in POLICIES.items()}
        policy.write_text(json.dumps({"dsns": entries}))
        os.environ["COSTFENCE_POLICY_FILE"] = str(policy)
        shim = f"Driver={drivers.shim('libcostfence.so')};CostFenceTarget=psqlodbcw.so"
        strings = [f"{shim};CostFencePolicy={name};{postgres.address()}" for name in POLICIES]
        connections = [
            stack.enter_context(closing(pyodbc.connect(string, autocommit=True)))
            for string in strings
        ]
        rounds = [[fetch_seconds(each) for each in connections] for _ in range(ROUNDS)]
    for number, name in enumerate(POLICIES):
        print(f"{name:10} {statistics.median(times[number] / times[0] for times in rounds):.2f}")


if __name__ == "__main__":
    main()
