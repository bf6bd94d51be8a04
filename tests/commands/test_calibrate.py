"""costfence calibrate, and the audit reader under it."""

import json
import os
import pty
import random
import subprocess
import unicodedata

import pytest

from tests.clients import drivers
from tests.clients.command import COMMAND, costfence, failure
from tests.clients.sandbox import Sandbox
from tests.commands.calibrate import answer, lines, many, shop, statement, steady, text
from tests.server import Rule, StandIn


@pytest.mark.parametrize(
    ("target", "limit"),
    [("", 20), ("--max-seconds 5", 50), ("--pass 90", 90), ("--pass 7", 7), ("--pass 100", 100)],
)
def test_meets_the_target(target, limit):
    found = shop(steady(), *target.split())
    assert (found["max_cost"], found["refused"]) == (limit, 100 - limit)
    assert found["seconds_saved"] == pytest.approx(sum(range(limit + 1, 101)) / 10)


def test_outliers_are_named_but_do_not_move_the_limit():
    events = steady() + statement(0.003, 9000, sql="lucky") + statement(1e9, 0.01, sql="quick")
    found = shop(events)
    assert found["max_cost"] == 20
    assert [e["sql"] for e in found["slow_missed"]["examples"]] == ["lucky"]
    assert [e["sql"] for e in found["fast_refused"]["examples"]] == ["quick"]
    output = text(events)
    assert "refused 81 of 102 statements" in output
    assert "would refuse: 1 of 21\n    cost 1e+09        10 ms  quick\n" in output
    assert "would miss: 1 of 81\n    cost 0.003        2.5 h  lucky\n" in output
    assert output.endswith("dsns:\n  shop:\n    mode: enforce\n    max_cost: 20\n")


def test_finds_the_limit_through_noise():
    dice = random.Random(1)
    costs = [10 ** dice.uniform(-2, 4) for _ in range(5000)]
    events = [e for c in costs for e in statement(c, c / 25 * dice.lognormvariate(0, 1))]
    assert 35 <= shop(events)["max_cost"] <= 70


def test_a_gap_in_costs_is_bridged_by_time():
    assert shop(many(40, 1, 0.1) + many(5, 1000, 100))["max_cost"] == 20


def test_without_slow_statements_it_covers_the_usual_costs():
    found = shop(steady() + statement(1e9, 0.01), "--max-seconds", "60")
    assert found["max_cost"] == 100
    assert "does not show where slow ones begin" in found["notes"][0]


@pytest.mark.parametrize(
    "noise",
    [
        many(200, 90, 0.01, kind="metadata"),
        many(200, 90, 0.01, "error"),
        many(200, 90, 0.01, "cancelled"),
        many(200, 90, 1, "stopped"),
        many(200, None, 9),
        many(200, 90),
    ],
)
def test_what_has_no_true_time_is_no_evidence(noise):
    found = shop(steady() + noise)
    assert (found["max_cost"], found["timed"]) == (20, 100)


def test_a_stopped_statement_is_at_least_that_slow():
    found = shop(many(40, 1, 0.1) + many(5, 10, 2, "stopped"))
    assert (found["refused"], found["seconds_saved"]) == (5, 10)


def test_pass_counts_refused_statements_but_not_metadata():
    events = steady() + many(100, 500) + many(900, 9000, 0.1, kind="metadata")
    assert shop(events, "--pass", "50")["max_cost"] == 100
    assert shop(events, "--pass", "51")["max_cost"] == 500


@pytest.mark.parametrize(
    ("events", "reason"),
    [
        ([], "Too little data"),
        (steady()[:58], "Too little data"),
        (many(100, 1, 0.1), "Too little data"),
        (many(50, 1, 9) + many(50, 9, 9), "No limit helps"),
    ],
)
def test_recommends_nothing_without_grounds(events, reason):
    output = text(events)
    assert reason in output
    assert "max_cost" not in output
    assert all(dsn["max_cost"] is None for dsn in answer(events)["dsns"].values())


def test_policy_is_keyed_by_entry():
    events = steady(dsn="a", entry="team") + steady(10, dsn="b", entry="team")
    events += steady(dsn="defaults") + steady(100, dsn="defaults", engine="postgresql")
    events += steady(dsn="No")[:100] + steady(dsn="NO")[100:]
    found = answer(events)
    limits = {name: dsn["max_cost"] for name, dsn in found["dsns"].items()}
    assert limits == {"a": 20, "b": 200, "defaults": 20, "defaults (postgresql)": 2000, "No": 20}
    assert found["yaml"] == (
        "defaults:\n  mode: enforce\n  max_cost: 20\ndsns:\n"
        '  "NO":\n    mode: enforce\n    max_cost: 20\n'
        "  postgresql:  # select it with CostFencePolicy\n    mode: enforce\n    max_cost: 2000\n"
        "  team:\n    mode: enforce\n    max_cost: 20  # the lowest of 2 DSNs\n"
    )


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_text_from_the_log_stays_text(form):
    odd = 'a: "b"\x1b[2J\x9b\x7f\u202e\n  evil: #'
    output = text(steady(dsn=odd) + statement(1e6, 0.1, dsn=odd, sql=odd), *form)
    assert {c for c in output if unicodedata.category(c).startswith("C")} == {"\n"}
    assert "\n  evil" not in output


@pytest.mark.parametrize("order", ["old new", "new old", "old new old"])
def test_pairs_across_files_as_people_save_them(tmp_path, order):
    events = steady()
    (tmp_path / "old").write_bytes(b"\xef\xbb\xbf" + lines(events[::2]).replace(b"\n", b"\r\n"))
    (tmp_path / "new").write_bytes(b"\r\n" + lines(events[1::2]).rstrip())
    status, output, errors = costfence(
        "calibrate", "--json", *(tmp_path / n for n in order.split())
    )
    assert (status, errors, json.loads(output)) == (0, "", answer(events))


def test_skips_other_lines_with_one_note():
    other = [b'{"v":1,"event":"che', b"[]", b"\xff\0", b"x" * 9_000_000, b'{"v":2,"event":"check"}']
    log = b"\n".join([b'{"v":1,"event":"other"}', *other, lines(steady())])
    status, output, errors = costfence("calibrate", "--json", stdin=log)
    assert (status, json.loads(output)["dsns"]["shop"]) == (0, shop(steady()))
    assert errors == (
        "costfence: skipped 5 torn or foreign lines (1 in a newer format), "
        "first at standard input:2\n"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.jsonl", "missing.jsonl: No such file"),
        (".", "Is a directory"),
        ("- --pass 0.99", "from 1 to 100"),
        ("- --max-seconds nan", "above 0"),
        ("- --pass 99 --max-seconds 2", "excludes"),
    ],
)
def test_bad_arguments(arguments, cause):
    assert cause in failure("calibrate", *arguments.split())


def test_progress_on_a_terminal(tmp_path):
    (tmp_path / "log").write_bytes(lines(steady()))
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
        command = [COMMAND, "calibrate", tmp_path / "log"]
        subprocess.run(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
        assert b"#] 100%" in screen.read(4096)


AGENT = """
import sys, pyodbc
cursor = pyodbc.connect(sys.argv[1], autocommit=True).cursor()
for table in sys.argv[2:]:
    try:
        cursor.execute(f"SELECT id FROM dbo.{table}").fetchall()
    except pyodbc.ProgrammingError as error:
        print(table, "(90001)" in str(error))
"""


def test_from_observing_with_the_driver_to_enforcing(tmp_path):
    driver, log = drivers.microsoft(), tmp_path / "audit.jsonl"
    env = drivers.odbc_environment(tmp_path)
    with StandIn() as server:
        server.add(
            Rule(r"dbo\.small", cost=0.5, columns=["id int"], rows=[(1,)]),
            Rule(r"dbo\.large", cost=412, columns=["id int"], rows=[(1,)], delay=0.6),
        )
        keys = driver.address(server.host, server.port)
        box = Sandbox(driver, tmp_path, tmp_path, keys, "UID=agent;PWD=s3cret-Passw0rd")
        box.write_policy(f"defaults: {{mode: observe, audit: {log}}}")
        assert box.python(AGENT, box.guarded, *["small"] * 30, "large", "large", **env).stdout == ""

        status, output, errors = costfence("calibrate", log, "--max-seconds", "0.5")
        assert (status, errors) == (0, "")
        assert "would have refused 2 of 32 statements" in output
        box.write_policy(output[output.index("# Merge") :])
        assert box.python(AGENT, box.guarded, "small", "large", **env).stdout == "large True\n"
