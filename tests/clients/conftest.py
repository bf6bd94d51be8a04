"""Runs each test on both drivers, against the stand-in or COSTFENCE_TEST_SQLSERVER."""

import os

import pytest

from tests.clients import drivers, shop
from tests.clients.budgeted import lite  # noqa: F401
from tests.clients.checks import refusal
from tests.clients.reflection import REFLECTION
from tests.clients.sandbox import Sandbox, join_string, parse_string
from tests.server import StandIn

REAL_SERVER = os.environ.get("COSTFENCE_TEST_SQLSERVER")


@pytest.fixture(scope="session", params=[drivers.microsoft, drivers.freetds])
def driver(request):
    found = request.param()
    if not found.shim.exists():
        pytest.exit(f"{found.shim} is missing: build it, or set COSTFENCE_BUILD_DIR", returncode=2)
    return found


@pytest.fixture(scope="session")
def stand_in():
    with StandIn() as running:
        yield running


@pytest.fixture
def server(stand_in):
    """The stand-in, fresh. Asking for it marks a test as one that needs scripting."""
    if REAL_SERVER:
        pytest.skip("needs the scripted server")
    stand_in.restart()
    stand_in.add(*shop.RULES)
    return stand_in


def real_server(driver):
    keys = parse_string(REAL_SERVER or "")
    login = join_string({"UID": keys.pop("uid"), "PWD": keys.pop("pwd")})
    keys.pop("driver", None)
    keys.setdefault("database", "shop")
    if not driver.is_microsoft:
        host, _, port = keys["server"].removeprefix("tcp:").partition(",")
        keys = {**driver.address(host, port or 1433), "Database": keys["database"]}
    return keys, login


@pytest.fixture
def box(request, driver, ini_folder, tmp_path):
    if REAL_SERVER:
        keys, login = real_server(driver)
    else:
        server = request.getfixturevalue("server")
        keys = {**driver.address(server.host, server.port), "Database": "shop"}
        login = "UID=agent;PWD=s3cret-Passw0rd"
    sandbox = Sandbox(driver, ini_folder, tmp_path, keys, login)
    with sandbox.cleanup:
        yield sandbox


@pytest.fixture
def engine(box, server):
    server.add(*REFLECTION)
    return box.engine


@pytest.fixture
def microsoft_only(driver):
    if not driver.is_microsoft:
        pytest.skip("FreeTDS 1.3 cannot do this, with or without CostFence")


@pytest.fixture
def whole_refusal(box):
    return refusal(box.connect().cursor(), shop.COSTLY)


@pytest.fixture
def repeated_refusal(whole_refusal):
    """What this process is told from then on."""
    return whole_refusal.replace(
        ". Cause:", ". It was refused before: resending will not help. Cause:"
    )


@pytest.fixture
def compare(request, box):
    """Runs a scenario without the shim and with it. Nothing that either end sees may differ."""
    server = None if REAL_SERVER else request.getfixturevalue("server")

    def observe(scenario, string, before, version):
        start = len(server.record().events) if server else 0
        connection = box.handle(version)
        before(connection)
        scenario(connection.connect(string))
        if not server:
            return connection.transcript, []
        record = server.record()
        events = record.events[start:]
        callers = [e for e in events if not record.connections[e.connection].used_showplan]
        return connection.transcript, [(e.kind, e.text, e.parameters, e.database) for e in callers]

    def run(scenario, before=lambda _: None, version=380, never_sent=None):
        """`never_sent` does not compile, which the shim learns on its side connection."""
        bare_calls, bare_requests = observe(scenario, box.bare, before, version)
        calls, requests = observe(scenario, box.guarded, before, version)
        assert calls == bare_calls
        assert requests == [request for request in bare_requests if request[1] != never_sent]

    return run
