"""costfence report: its sums, its file, and its page in a real browser."""

import json
import os
import subprocess

import pytest

from tests.clients.command import COMMAND
from tests.commands.report import run, slide_to, statement, texts


@pytest.fixture
def summary(audit_log):
    return lambda *statements: json.loads(run(audit_log(*statements), "--json").stdout)["dsns"][0]


def test_the_slider_changes_the_figures(page):
    runs = [(1.1, 10), (1.11, 20), (12, 3000), (50, 500), (400, None)]
    browser = page(*(statement(*each) for each in runs))
    assert texts(browser, "#limit") == ["50"]
    assert texts(browser, "#effects strong") == ["1", "0 ms", "0", "1"]
    assert slide_to(browser, 12) == ["2", "500 ms", "1", "1"]
    assert slide_to(browser, 11) == ["3", "3.5 s", "1", "0"]
    assert slide_to(browser, 1.1) == ["4", "3.52 s", "2", "0"]
    dots = "Chart.getChart('plot').data.datasets.map((set) => sum(set.data, 'n'))"
    assert browser.evaluate(dots) == [1, 3, 1]


@pytest.mark.parametrize(
    "text", ["</script><script>alert(1)</script>", "<!--<script>", "<img src=x> &amp; @data@ 表"]
)
def test_the_logs_text_stays_text(page, text):
    names = dict.fromkeys(["sql", "agent", "dsn", "intent"], text)
    finding = {"kind": "unindexed_filter", "table": text, "column": text, "share": 1}
    browser = page(statement(90, findings=[finding], **names))
    assert texts(browser, "#shapes code") == texts(browser, "#agents td:first-child") == [text]
    assert texts(browser, "#indexes code") == [f"{text} ({text})"]
    assert texts(browser, "option") == [f"{text} (sqlserver)"]
    assert browser.evaluate("[document.scripts.length, document.images.length]") == [3, 0]


def test_dsns_and_modes_are_kept_apart(page):
    observed = statement(9000, 40, dsn="lake", mode="observe", verdict="refuse", code=90001)
    browser = page(statement(1, 1), statement(None, 2), observed)
    assert texts(browser, "#totals span")[:2] == ["Statements", "Refused"]
    assert texts(browser, "#totals strong")[:2] == ["2", "0"]
    browser.evaluate("byId('dsn').value = 1; byId('dsn').dispatchEvent(new Event('change'))")
    assert texts(browser, "#totals span")[:2] == ["Statements", "Would have been refused"]
    assert texts(browser, "#totals strong")[:3] == ["1", "1", "40 ms"]


@pytest.mark.parametrize("cost", [None, 0, 1e300])
def test_extreme_costs_on_a_narrow_dark_screen(page, cost):
    browser = page(statement(cost, 0, sql="x" * 9000), width=360, theme="dark")
    assert texts(browser, "#totals strong")[0] == "1"
    assert browser.evaluate("document.documentElement.scrollWidth") <= 360
    assert browser.evaluate("getComputedStyle(document.body).color") == "rgb(230, 233, 239)"


def test_an_empty_log_says_so(page):
    assert "The log holds no statements" in page().evaluate("document.body.innerText")


def test_a_next_attempt_is_the_same_agents_in_the_same_run(summary):
    dsn = summary(
        statement(90, at=0),
        statement(1, 5, at=1, agent="bob"),
        statement(1, 5, at=2, run="other"),
        statement(0, 5, at=3, kind="control"),
        statement(80, at=4),
        statement(1, 5, at=5),
        statement(1, 5, at=6),
        statement(90, at=7),
        statement(1, 5, at=5000),
    )
    assert dsn["retries"] == {"attempts": 2, "passed": 1}
    assert {row["name"]: row["spent"] for row in dsn["agents"]["top"]} == {"ada": 4, "bob": 1}


@pytest.mark.parametrize(
    ("costs", "limit", "ends"),
    [
        ([1.11, 12], 50, [1, 100]),
        ([1, 10], None, [0.1, 100]),
        ([2, 3], 500, [1, 1000]),
        ([2, 3], 1e9, [1, 10]),
        ([0, 1e300], None, [0.001, 9.9e22]),
    ],
)
def test_the_slider_spans_the_costs_and_a_limit_near_them(summary, costs, limit, ends):
    dsn = summary(*(statement(cost, 1, limit=limit) for cost in costs))
    assert [dsn["stops"][0], dsn["stops"][-1]] == ends
    assert {step["up_to"] for step in dsn["costs"]} <= set(dsn["stops"])


def test_json_cannot_steer_a_terminal(audit_log):
    index = {"table": "t", "keys": ["\x9b2J\u202e"], "include": [], "saving": 1}
    output = run(audit_log(statement(90, missing_indexes=[index])), "--json").stdout
    assert output.isascii()
    assert json.loads(output)["dsns"][0]["indexes"]["top"][0]["keys"] == index["keys"]


def test_an_index_counts_only_if_it_gets_under_the_limit(summary):
    index = {"table": "dbo.orders", "keys": ["day"], "include": [], "saving": 0.9}
    dsn = summary(*(statement(cost, missing_indexes=[index]) for cost in (100, 400, 4000)))
    assert [(row["keys"], row["removed"]) for row in dsn["indexes"]["top"]] == [(["day"], 2)]


def test_a_long_varied_log_keeps_its_sums_and_its_costliest_shape(summary):
    many = (statement(60, at=(n % 97) * 86400, fingerprint=str(n)) for n in range(25000))
    dsn = summary(statement(1e6, sql="worst"), *many)
    assert len(dsn["timeline"]["periods"]) <= 100
    assert sum(period["refused"] for period in dsn["timeline"]["periods"]) == 25001
    assert dsn["shapes"]["top"][0]["sql"] == "worst"


def test_the_page_is_private_even_where_it_replaces_one(audit_log, tmp_path):
    output = tmp_path / "report.html"
    output.write_text("old")
    output.chmod(0o644)
    assert run(audit_log(statement(1, 1)), "-o", output).returncode == 0
    assert output.stat().st_mode & 0o007 == 0


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_never_overwritten(audit_log, tmp_path, link):
    path = audit_log(statement(1, 1))
    before = path.read_bytes()
    link(path, tmp_path / "alias")
    for output in (path, tmp_path / "alias"):
        result = run(path, "-o", output)
        assert (result.returncode, "is one of the logs" in result.stderr) == (2, True)
    with path.open() as stdin:
        assert subprocess.run([COMMAND, "report", "-", "-o", path], stdin=stdin).returncode == 2
    assert path.read_bytes() == before


def test_a_missing_log_is_named_and_leaves_no_page(tmp_path):
    result = run(tmp_path / "absent.jsonl", "-o", tmp_path / "report.html")
    assert (result.returncode, "absent.jsonl" in result.stderr) == (2, True)
    assert list(tmp_path.iterdir()) == []
