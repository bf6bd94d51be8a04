"""What every folder of tests shares, so that they can run in any order."""

import pyodbc
import pytest

pytest.register_assert_rewrite(
    "tests.clients.checks",
    "tests.clients.odbc",
    "tests.commands.calibrate",
    "tests.commands.report",
)

from tests.clients import drivers  # noqa: E402
from tests.commands.report import audit_log, browser, page  # noqa: E402, F401
from tests.ledgers import ledger, redis  # noqa: E402, F401

pyodbc.pooling = False  # test_pooling.py turns it on, in processes of its own


@pytest.fixture(scope="session", autouse=True)
def ini_folder(tmp_path_factory):
    """unixODBC settles on its ini files when it is first used, whichever test does that."""
    folder = tmp_path_factory.mktemp("odbc")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in drivers.odbc_environment(folder).items():
            patch.setenv(name, value)
        for name in ("POLICY_FILE", "POLICY", "AGENT", "RUN", "LOG"):
            patch.delenv(f"COSTFENCE_{name}", raising=False)
        yield folder
