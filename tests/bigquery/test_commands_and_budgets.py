"""The commands, budgets and approvals, in bytes and dollars."""

import json
import shutil
import subprocess
import sys
import threading

import pytest

from tests.bigquery.mock_api import GIB, estimate, failure
from tests.clients import drivers
from tests.clients.approvals import Receiver, id_in
from tests.clients.budgeted import SPENT
from tests.clients.checks import eventually, refusal
from tests.clients.command import costfence
from tests.clients.doctor import having

SEARCH = "SELECT id FROM posts WHERE body LIKE '%odbc%'"
DOLLAR_A_GIB = {"price_per_tib": 1024}
SIZED_BUDGET = {"budgets": [{"per": "1d", "cost": "1 TB"}], "ledger": "ledger.db"}


def output(*arguments, status=0, **env):
    code, text, errors = costfence(*arguments, **env)
    assert code == status, text + errors
    return text + errors


def doctor(warehouse, status=0, table="posts"):
    arguments = ("--json", "--connect", warehouse.string(), "--table", table)
    text = output("doctor", *arguments, status=status)
    assert "token-1" not in text
    return {line["name"]: line for line in json.loads(text)["checks"]}


def test_the_doctor_prices_and_looks_up_a_table(warehouse):
    lines = doctor(warehouse, table="public-data.forum.posts")
    assert {"token", "endpoint", "project", "dry run", "dataset"} <= having("ok", lines)
    assert "10 GiB, about $0.06" in lines["cost limit"]["detail"]
    assert "public-data.forum.posts is 1 GiB" in lines["table"]["detail"]
    assert "creation_date; clustered by tags, owner_id" in lines["tables.get"]["detail"]
    for job in warehouse.api.jobs():
        assert job["jobReference"] == {"projectId": "billing", "location": "US"}


def test_the_doctor_names_each_fault(warehouse):
    warehouse.policy({"token_command": ["false"], "project": "other"})
    lines = doctor(warehouse, 1)
    assert having("failed", lines) == {"token"}
    assert "queries run in billing, but dry runs in other" in lines["project"]["detail"]
    assert not warehouse.api.requests

    warehouse.policy()
    warehouse.api.next_replies.append(failure(403, "accessDenied", "Access Denied: Project"))
    assert "bigquery.jobs.create" in doctor(warehouse, 1)["dry run"]["fix"]

    warehouse.api.rules += [
        ("INFORMATION_SCHEMA", failure(404, "notFound", "Not found: Dataset billing:forum")),
        ("forum.posts", estimate(None)),
    ]
    lines = doctor(warehouse, 1)
    assert having("failed", lines) == {"dataset", "tables.get"}
    assert "billing.forum.posts has no price" in lines["table"]["detail"]


@pytest.mark.parametrize(
    ("keys", "status", "text"),
    [
        ({}, 0, "max_scan: 10 GiB"),
        ({"max_scan": "500 MB"}, 0, "max_scan: 500 MB"),
        ({"max_scan": "1.5tib"}, 0, "max_scan: 1.5 TiB"),
        ({"engine": None, "max_scan": None, "max_dollars": 0.5}, 0, "max_dollars: 0.5"),
        ({"max_scan": None}, 1, "neither max_scan nor max_dollars"),
        ({"max_cost": 5}, 1, "in place of max_cost"),
        ({"engine": "postgresql"}, 1, "max_cost is not set"),
        ({"engine": "postgresql", "max_cost": 5, **SIZED_BUDGET}, 1, "suits only BigQuery"),
        ({"engine": None, "max_cost": 5, **SIZED_BUDGET}, 1, "suits only BigQuery"),
        ({"engine": None, **SIZED_BUDGET}, 0, "cost: 1 TB"),
    ],
)
def test_check(warehouse, keys, status, text):
    warehouse.policy(**keys)
    assert text in output("check", status=status)
    assert json.loads(output("check", "--json", status=status))["ok"] == (status == 0)


def test_explain(warehouse):
    explain = ("explain", "--connect", warehouse.string())
    text = output(*explain, "SELECT id FROM posts")
    assert "ALLOW: estimated scan 1 GiB, about $0.0061, is within the limit 10 GiB" in text
    assert "Tables\n  public-data.forum.posts\n" in output(*explain, SEARCH, status=1)
    answer = json.loads(output(*explain, "--json", SEARCH, status=1))
    assert (answer["cost"], answer["limit"]) == (int(14.09 * GIB), 10 * GIB)
    assert answer["dollars"] == pytest.approx(14.09 / 1024 * 6.25)
    assert "set max_scan or max_dollars" in output(*explain, "--max-cost", "5", SEARCH, status=2)

    warehouse.api.next_replies.append(failure(403, "accessDenied", "Access Denied: Project"))
    answer = json.loads(output(*explain, "--json", SEARCH, status=1))
    assert (answer["code"], answer["dollars"], answer["limit"]) == (90003, None, 10 * GIB)


@pytest.mark.parametrize("name", ["libgoogle_cloud_odbc_bq_driver", "libgooglebigqueryodbc_sb64"])
def test_install_knows_the_drivers_by_name(tmp_path, name):
    library = shutil.copy(drivers.debian_library("libsqlite3odbc.so"), tmp_path / f"{name}.so")
    drivers.write_ini(tmp_path / "odbcinst.ini", {"BQ": {"Driver": library}})
    drivers.write_ini(tmp_path / "odbc.ini", {"warehouse": {"Driver": "BQ"}})
    policy = tmp_path / "policy.yaml"
    env = drivers.odbc_environment(tmp_path)
    env |= {"HOME": str(tmp_path), "COSTFENCE_POLICY_FILE": str(policy)}
    text = output("install", "--dsn", "warehouse", "--audit", "stderr", **env)
    assert "set max_scan or max_dollars and mode: enforce" in text
    entry = json.loads(output("check", "--json", **env))["dsns"]["warehouse_guarded"]
    assert (entry["engine"], entry["mode"]) == ("bigquery", "observe")


def test_a_dollars_budget_is_reserved_first_and_topped_up(warehouse):
    budgets = [{"per": "30d", "dollars": 2.5, "cost": "100 GiB"}]
    ledger = str(warehouse.folder / "ledger.db")
    warehouse.policy(DOLLAR_A_GIB, budgets=budgets, ledger=ledger, approvals={"expires": "1h"})
    cursor = warehouse.cursor()
    cursor.execute("SELECT id FROM posts").fetchall()
    cursor.execute("SELECT id FROM posts LIMIT 3").fetchall()
    write = "INSERT INTO posts SELECT * FROM posts"
    message = refusal(cursor, write, native=SPENT)
    assert "$2.00 of $2.50 spent" in message
    assert "this statement costs $1.00" in message
    assert warehouse.posts() == 1
    shown = output("budget", "show")
    assert "$2.00 of $2.50" in shown
    assert "2 GiB of 100 GiB" in shown

    assert "adds     $2.50\n" in output("approvals")
    assert "has $0.75 more." in output("approve", id_in(message), "--amount", "0.75")
    cursor.execute(write)
    assert warehouse.posts() == 2
    assert "$3.00 of $3.25 ($0.75 by approval)" in output("budget", "show")


def test_a_budget_may_be_a_size(warehouse):
    warehouse.policy(budgets=[{"per": "30d", "cost": "1.5 GiB"}], ledger="ledger.db")
    assert "cost: 1.5 GiB" in output("check")
    schema = drivers.ROOT / "config/policy.schema.json"
    validate = [sys.executable, "-m", "check_jsonschema", "--schemafile", schema]
    subprocess.run([*validate, warehouse.policy_file], check=True)
    cursor = warehouse.cursor()
    assert cursor.execute("SELECT id FROM posts").fetchval() == 1
    assert "1 GiB of 1.5 GiB" in refusal(cursor, "SELECT id FROM posts", native=SPENT)


def posted_request(warehouse, monkeypatch, sql, native, *prices, **policy):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Receiver() as hook:
        threading.Thread(target=hook.serve_forever, args=(0.01,)).start()
        try:
            ledger = str(warehouse.folder / "ledger.db")
            warehouse.policy(*prices, ledger=ledger, approvals={"webhook": hook.url}, **policy)
            cursor = warehouse.cursor()
            request = id_in(refusal(cursor, sql, native=native))
            eventually(lambda: hook.posts)
        finally:
            hook.answering.set()
            hook.shutdown()
    return cursor, request, hook.posts[0]


def test_a_top_up_is_suggested_to_the_cent(warehouse, monkeypatch):
    budgets = [{"per": "30d", "dollars": 0.25}]
    sql = "SELECT id FROM posts"
    *_, post = posted_request(warehouse, monkeypatch, sql, SPENT, DOLLAR_A_GIB, budgets=budgets)
    assert '"Approving adds: $0.75"' in post


def test_an_approval_shows_size_and_dollars(warehouse, monkeypatch):
    cursor, request, post = posted_request(warehouse, monkeypatch, SEARCH, 90001)
    assert "Cost: 14.09 GiB, about $0.09" in post
    assert "scans    14.09 GiB, about $0.09" in output("approvals")
    (listed,) = json.loads(output("approvals", "--json"))["requests"]
    assert listed["dollars"] == pytest.approx(14.09 / 1024 * 6.25)
    assert "14.09 GiB, about $0.09" in output("approve", request)
    assert cursor.execute(SEARCH).fetchval() == 1
