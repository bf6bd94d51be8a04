"""costfence calibrate and report, where costs are bytes."""

import json

import pyodbc
import pytest

from tests.bigquery.mock_api import GIB, estimate
from tests.commands import calibrate, report
from tests.commands.report import slide_to, texts


def billed(gib):
    return {"engine": "bigquery", "dollars": gib / 1024 * 6.25}


def scans(sizes):
    """Each takes a second for 6 GiB."""
    return [e for gib in sizes for e in calibrate.statement(int(gib * GIB), gib / 6, **billed(gib))]


def test_calibrate_recommends_a_size_and_says_the_dollars():
    events = scans(range(1, 101))
    advice = calibrate.shop(events)
    assert (advice["max_scan"], advice["max_scan_bytes"]) == ("12 GiB", 12 * GIB)
    assert advice["refused"] == 88
    assert advice["dollars_saved"] == pytest.approx(sum(range(13, 101)) / 1024 * 6.25)
    text = calibrate.text(events)
    assert "Recommended max_scan: 12 GiB" in text
    assert "saved about $30.35 of $30.82" in text
    assert "Scan up to" in text
    assert "max_cost" not in text + calibrate.text(events, "--json")


@pytest.mark.parametrize(
    ("gib", "limit"),
    [(0, "1 MiB"), (0.5, "520 MiB"), (0.99, "1 GiB"), (1.8, "1.8 GiB"), (1025, "1.1 TiB")],
)
def test_a_limit_has_two_digits_of_its_unit(gib, limit):
    advice = calibrate.shop(scans([gib] * 30 + [9000] * 30), "--pass", "50")
    assert (advice["max_scan"], advice["refused"]) == (limit, 30)


def test_a_log_without_prices_does_not_speak_of_max_cost():
    advice = calibrate.shop(calibrate.statement(None, 1, engine="bigquery"))
    assert advice["max_scan"] is None
    assert "max_cost" not in advice


def test_an_entry_that_changed_engine_gets_the_later_ones_limit():
    earlier = calibrate.steady(time="2026-01-01T00:00:00Z")
    yaml = calibrate.answer(earlier + scans(range(1, 101)))["yaml"]
    assert yaml == "dsns:\n  shop:\n    engine: bigquery\n    mode: enforce\n    max_scan: 12 GiB\n"


def test_the_drivers_log_gives_a_policy_that_connects_and_refuses(api, warehouse, tmp_path):
    audit = tmp_path / "audit.jsonl"
    warehouse.policy(mode="observe", max_scan=None, audit=str(audit))
    api.rules += [(f"AS c{gib} ", estimate(gib * GIB)) for gib in range(1, 41)]
    cursor = warehouse.cursor()
    for gib in range(1, 41):
        cursor.execute(f"SELECT id AS c{gib} FROM posts").fetchall()
    events = [json.loads(line) for line in audit.read_text().splitlines()]

    answer = calibrate.answer(events, "--pass", "30")
    saved = answer["dsns"]["warehouse"]["dollars_saved"]
    assert saved == pytest.approx(sum(range(13, 41)) / 1024 * 6.25, rel=1e-3)
    summary = json.loads(report.run(audit, "--json").stdout)["dsns"][0]
    assert summary["dollars"] == pytest.approx(820 / 1024 * 6.25, rel=1e-3)

    mock = json.dumps({"endpoint": api.url, "token_command": warehouse.token_command})
    warehouse.policy_file.write_text(f"{answer['yaml']}    bigquery: {mock}\n")
    cursor = warehouse.cursor()
    assert cursor.execute("SELECT id AS c12 FROM posts").fetchval() == 1
    with pytest.raises(pyodbc.Error, match="over the limit 12 GiB"):
        cursor.execute("SELECT id AS c13 FROM posts")


def test_the_report_shows_sizes_and_dollars(page):
    finding = {"kind": "unindexed_filter", "table": "posts", "column": "id", "share": 1}
    shown = page(
        *(
            report.statement(int(gib * GIB), ms, limit=10 * GIB, findings=[finding], **billed(gib))
            for gib, ms in [(0, 5), (1.8, 900), (8, 2000), (1024, None)]
        ),
        report.statement(1, 1, dsn="till"),
    )
    assert texts(shown, ".control code") == ["max_scan: 10 GiB"]
    assert "$0.06" in texts(shown, "#totals strong")
    assert texts(shown, "#effects strong")[:2] == ["1", "$0.00"]
    assert slide_to(shown, "1.8 GiB")[:2] == ["2", "$0.05"]
    assert slide_to(shown, "1.7 GiB")[:2] == ["3", "$0.06"]
    ticks = shown.evaluate("Chart.getChart('plot').scales.x.ticks.map((tick) => tick.label)")
    assert {"1 MiB", "10 GiB", "1 TiB"} <= set(ticks)
    assert texts(shown, "#agents td")[1:3] == ["9.8 GiB", "$0.06"]
    assert texts(shown, "#shapes td")[1:4] == ["1.01 TiB", "1 TiB", "$6.31"]
    assert texts(shown, "#indexes code") == []
    assert "Indexes" not in shown.evaluate("document.body.innerText")

    shown.evaluate("byId('dsn').value = 1; show()")
    assert texts(shown, ".control code") == ["max_cost: 50"]
    other = shown.evaluate("document.body.innerText")
    assert "Indexes" in other
    assert "$" not in other
