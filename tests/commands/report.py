"""Audit events to report on, and the page of costfence report in a browser."""

import json
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from tests.clients.command import COMMAND
from tests.commands.browser import chromium

START = datetime(2027, 1, 2, tzinfo=UTC)
IDS = count()


def statement(cost, ms=None, at=0, **fields):
    """Its events: it is refused unless it took `ms`."""
    time = (START + timedelta(seconds=at)).strftime("%Y-%m-%dT%H:%M:%S.000Z")
    common = {"v": 1, "event": "check", "id": f"a-{next(IDS)}", "time": time}
    check = common | {"mode": "enforce", "engine": "sqlserver", "dsn": "shop", "agent": "ada"}
    check |= {"sql": "SELECT ?", "fingerprint": "f", "kind": "read", "cost": cost, "limit": 50}
    if ms is None:
        return [check | {"verdict": "refuse", "code": 90001} | fields]
    done = common | {"event": "done", "outcome": "ok", "elapsed_ms": ms, "rows": 1}
    return [check | {"verdict": "allow"} | fields, done]


def run(*arguments):
    return subprocess.run([COMMAND, "report", *arguments], capture_output=True, text=True)


@pytest.fixture
def audit_log(tmp_path):
    def written(*statements):
        lines = [json.dumps(event) + "\n" for events in statements for event in events]
        (tmp_path / "audit.jsonl").write_text("".join(lines))
        return tmp_path / "audit.jsonl"

    return written


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium")
    if program is None or program.startswith("/snap/"):
        pytest.skip("needs chromium on PATH; a snap cannot read the tests' files")
    with chromium(program, tmp_path_factory.mktemp("profile")) as running:
        yield running


@pytest.fixture
def page(browser, audit_log, tmp_path):
    output = tmp_path / "report.html"

    def opened(*statements, **view):
        result = run(audit_log(*statements), "-o", output)
        assert result.returncode == 0, result.stderr
        browser.open(output, **view)
        return browser

    yield opened
    assert browser.problems() == []
    requests = browser.seen("Network.requestWillBeSent")
    assert [request["request"]["url"] for request in requests] == [output.as_uri()]


def texts(browser, selector):
    found = f"document.querySelectorAll({json.dumps(selector)})"
    return browser.evaluate(f"[...{found}].map((node) => node.textContent)")


def slide_to(browser, limit):
    assert browser.evaluate(f"""{{
        const slider = document.getElementById("slider");
        Array.from({{length: Number(slider.max) + 1}}).some((_, stop) => {{
            slider.value = stop;
            slider.dispatchEvent(new Event("input"));
            return document.getElementById("limit").textContent === "{limit}";
        }}) }}""")
    return texts(browser, "#effects strong")
