"""Defines the guarded DSN `shop` in a temporary folder, and runs shop.py against it."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from demo import shop, stand_in
from tests.clients import drivers
from tests.server import StandIn

HERE = Path(__file__).parent


def run_shop(address: dict[str, str], password: str) -> int:
    driver = drivers.microsoft()
    print("Program: demo/shop.py, on pyodbc -> DSN shop -> CostFence -> " + driver.name)
    print("Policy:  demo/policy.yaml", flush=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        drivers.write_ini(
            folder / "odbcinst.ini",
            {
                driver.name: {"Driver": driver.library},
                "CostFence": {
                    "Driver": driver.shim,
                    "Target": driver.name,
                    "PolicyFile": HERE / "policy.yaml",
                },
            },
        )
        drivers.write_ini(
            folder / "odbc.ini", {"shop": {"Driver": "CostFence", "Database": "shop", **address}}
        )
        # These would put the user's own policy in place of the demo's.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("COSTFENCE_POLICY")}
        environment |= drivers.odbc_environment(folder) | {"COSTFENCE_DEMO_PASSWORD": password}
        return subprocess.run([sys.executable, HERE / "shop.py"], env=environment).returncode


def run_on_stand_in() -> int:
    print(
        "Server:  the scripted stand-in, not SQL Server. The drivers are real; its costs are not."
    )
    with StandIn(*stand_in.rules()) as server:
        status = run_shop(drivers.microsoft().address(server.host, server.port), "unchecked")
        record = server.record()
    if status != 0:
        return status
    ran = len(record.ran(stand_in.exactly(shop.CROSS_JOIN)))
    print(f"\nBy the server's own record, the refused statement ran {ran} times.")
    return 1 if ran else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", metavar="HOST,PORT", help="a SQL Server seeded with seed.sql")
    server = parser.parse_args().server
    if server is None:
        return run_on_stand_in()
    if not (password := os.environ.get("COSTFENCE_DEMO_PASSWORD")):
        parser.error("--server needs the password of the login 'agent' in COSTFENCE_DEMO_PASSWORD")
    print(f"Server:  SQL Server at {server}")
    # The container makes its own certificate.
    return run_shop({"Server": server, "TrustServerCertificate": "yes"}, password)


if __name__ == "__main__":
    sys.exit(main())
