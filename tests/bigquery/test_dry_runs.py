"""What is refused on BigQuery, and with which words."""

import json
import ssl
import threading

import pyodbc
import pytest

from tests.bigquery.mock_api import GIB, POSTS, Reply, estimate, failure, serving
from tests.certificates import self_signed
from tests.clients import drivers
from tests.clients.checks import CHECK_FAILED, UNPRICED, eventually, refusal

SEARCH = "SELECT id FROM posts WHERE body LIKE '%odbc%'"
MONTH = " AND creation_date >= '2026-03-01' AND creation_date < '2026-04-01'"
CHEAP = "SELECT id FROM posts"


def informed_refusal(cursor, sql):
    """On a busy machine, the table's description can come too late for the first message."""
    eventually(lambda: "if it has one" not in refusal(cursor, sql))
    return refusal(cursor, sql)


def test_a_search_is_refused_and_passes_with_a_months_filter(warehouse):
    cursor = warehouse.cursor()
    message = informed_refusal(cursor, SEARCH)
    assert "14.09 GiB, about $0.09, is over the limit 10 GiB" in message
    assert "partition column (creation_date)" in message
    assert "clustering columns (tags, owner_id)" in message
    assert "LIMIT does not reduce the scan" in message
    assert "SELECT *" not in message
    assert cursor.execute(SEARCH + MONTH).fetchval() == 1


def test_a_scan_that_rounds_to_its_limit(warehouse):
    warehouse.policy(max_scan="14.089 GiB")
    assert "is just over the limit 14.09 GiB" in refusal(warehouse.cursor(), SEARCH)


def test_select_star_and_a_limit_in_dollars(warehouse):
    warehouse.policy({"price_per_tib": 100}, max_scan=None, max_dollars=0.5)
    message = refusal(warehouse.cursor(), "SELECT * FROM posts WHERE body LIKE 'a' LIMIT 1")
    assert "about $1.38, is over the limit $0.50 (5.12 GiB)" in message
    assert "in place of SELECT *" in message


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        ({"timePartitioning": {"type": "DAY"}}, "(_PARTITIONTIME)"),
        ({"rangePartitioning": {"field": "shard"}}, "(shard)"),
        ({}, "has no partitions or clustering"),
    ],
)
def test_other_kinds_of_table(warehouse, api, table, advice):
    api.tables["public-data.forum.a b"] = {"numBytes": str(99 * GIB), **table}
    api.rules.append(("LIKE", estimate(50 * GIB, tables=(POSTS, POSTS | {"tableId": "a b"}))))
    cursor = warehouse.cursor()
    eventually(lambda: advice in refusal(cursor, SEARCH))


def test_the_message_works_without_the_tables_description(warehouse, api):
    api.tables.clear()
    assert "forum.posts" in refusal(warehouse.cursor(), SEARCH)


@pytest.mark.parametrize(
    ("sql", "reply", "cause"),
    [
        ("DELETE FROM posts", estimate(None), "row-level security"),
        ("DELETE FROM posts", estimate(5, "LOWER_BOUND"), "lower bound"),
        ("DELETE FROM posts", estimate(5, "UNKNOWN"), "accurate"),
        ("DELETE FROM posts; IF a THEN SELECT 1; END IF", estimate(0, kind="SCRIPT"), "script"),
        ("DELETE FROM posts; # '\nEXECUTE IMMEDIATE 'x'", estimate(0, kind="SCRIPT"), "script"),
        ("CALL forum.nightly()", estimate(0, kind="SCRIPT"), "script"),
        ("CREATE MODEL m AS SELECT 1", estimate(5, kind="CREATE_MODEL"), "CREATE_MODEL"),
    ],
)
def test_what_a_dry_run_does_not_cover_is_unpriced(warehouse, api, sql, reply, cause):
    api.next_replies.append(reply)
    assert cause in refusal(warehouse.cursor(), sql, native=UNPRICED)
    assert warehouse.posts() == 1


def test_no_bytes_are_free_only_for_a_native_table(warehouse, api):
    api.tables["public-data.forum.sheet"] = {"type": "EXTERNAL"}
    api.next_replies += [estimate(0), estimate(0, tables=(POSTS | {"tableId": "sheet"},))]
    cursor = warehouse.cursor()
    assert cursor.execute("SELECT count(*) FROM posts").fetchval() == 1
    assert "lower bound" in refusal(cursor, CHEAP, native=UNPRICED)


def test_a_lower_bound_over_the_limit_is_refused_even_where_unpriced_is_allowed(warehouse, api):
    warehouse.policy(unpriced="allow")
    api.next_replies += [estimate(11 * GIB, "LOWER_BOUND"), estimate(None)]
    cursor = warehouse.cursor()
    refusal(cursor, SEARCH)
    assert cursor.execute(CHEAP).fetchval() == 1


def test_a_script_of_queries_is_priced_whatever_its_strings_hold(warehouse, api):
    api.next_replies.append(estimate(GIB, kind="SCRIPT"))
    sql = r"""SELECT '''; IF''', r"\"; WHILE", `;FOR` /* ;CALL */; SELECT 2 FROM posts"""
    with pytest.raises(pyodbc.Error, match=r"\[SQLite]"):  # it got as far as the driver
        warehouse.cursor().execute(sql)


def test_an_invalid_query_returns_bigquerys_own_message(warehouse, api):
    api.next_replies.append(failure(400, "invalidQuery", "Unrecognized name: bdy at [1:8]"))
    with pytest.raises(pyodbc.ProgrammingError) as caught:
        warehouse.cursor().execute("SELECT bdy FROM posts")
    assert caught.value.args[1].startswith("[42000] Unrecognized name: bdy at [1:8]")


def test_rate_limits_and_server_faults_are_retried(warehouse, api):
    api.next_replies += [failure(403, "rateLimitExceeded", "Slow down"), Reply(503, "<html>")]
    assert warehouse.cursor().execute(CHEAP).fetchval() == 1
    assert len(api.jobs()) == 3


@pytest.mark.parametrize(
    "reply",
    [
        failure(500, "backendError", "Try again"),
        failure(403, "quotaExceeded", "Quota exceeded"),
        failure(401, "authError", "Invalid credentials"),
        Reply(200, "{ half"),
        Reply(200, {}),
        Reply(200, {}, stalls=True),
    ],
)
def test_a_lasting_fault_fails_the_check_and_the_next_statement_tries_again(warehouse, api, reply):
    warehouse.policy(pricing_seconds=1, unpriced="allow")
    api.rules.append(("DELETE", reply))
    cursor = warehouse.cursor()
    refusal(cursor, "DELETE FROM posts", native=CHECK_FAILED)
    assert warehouse.posts() == 1
    assert cursor.execute(CHEAP).fetchval() == 1


def test_cancel_interrupts_a_dry_run(warehouse, api):
    api.next_replies.append(Reply(200, {}, stalls=True))
    cursor = warehouse.cursor()
    canceller = threading.Thread(target=lambda: (eventually(api.jobs), cursor.cancel()))
    canceller.start()
    with pytest.raises(pyodbc.Error, match="HY008"):
        cursor.execute(CHEAP)
    canceller.join()


def test_one_connection_one_token_and_no_repeated_request(warehouse, api):
    cursor = warehouse.cursor()
    for n in (1, 2, 3, 1):
        cursor.execute(f"{CHEAP} WHERE id = {n}").fetchall()
    cursor.execute("SELECT 1").fetchall()
    assert len(api.requests) == 3
    assert len({(request.client_port, request.token) for request in api.requests}) == 1


def test_a_rejected_token_is_renewed_and_never_shown(warehouse, api, monkeypatch):
    log, audit = warehouse.folder / "log", warehouse.folder / "audit"
    monkeypatch.setenv("COSTFENCE_LOG", str(log))
    warehouse.policy(audit=str(audit))
    api.next_replies.append(failure(401, "authError", "Expired"))
    message = refusal(warehouse.cursor(), SEARCH)
    assert [request.token for request in api.requests][:2] == ["token-1", "token-2"]
    assert "token-" not in message + log.read_text() + audit.read_text()
    check = json.loads(audit.read_text())
    assert (check["engine"], check["limit"]) == ("bigquery", 10 * GIB)
    assert (check["cost"], round(check["dollars"], 3)) == (int(14.09 * GIB), 0.086)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["no-such-program"], "did not start"),
        (["sh", "-c", "echo secret; exit 3"], "status 3"),
        (["printf", r"secret\r\nX-Header: 1"], "other than one token"),
        (["echo", "$(echo secret) twice"], "other than one token"),
        (["sleep", "60"], "within 0.5 s"),
    ],
)
def test_a_failing_token_command(warehouse, api, command, cause):
    warehouse.policy({"token_command": command}, pricing_seconds=0.5)
    message = refusal(warehouse.cursor(), CHEAP, native=CHECK_FAILED)
    assert cause in message
    assert "secret" not in message
    assert api.requests == []


def test_no_text_can_turn_a_dry_run_into_anything_else(warehouse, api):
    """The `api` fixture holds every request of every test to this; here the input pushes back."""
    breakout = '"},"dryRun":false,"x":{"y":"'
    odd_table = {"projectId": "../p", "datasetId": "../../jobs?x=", "tableId": "a/b#"}
    api.rules.append(("dryRun", estimate(50 * GIB, tables=(odd_table,))))
    cursor = warehouse.cursor(f"Catalog=a/queries?x=;DefaultDataset={breakout}")
    refusal(cursor, f"SELECT ? FROM posts -- {breakout}", breakout)
    eventually(lambda: len(api.requests) == 2)
    assert [request.path.removeprefix("/bigquery/v2/projects/") for request in api.requests] == [
        "a%2Fqueries%3Fx%3D/jobs",
        "%2E.%2Fp/datasets/%2E.%2F..%2Fjobs%3Fx%3D/tables/a%2Fb%23",
    ]
    builders = [
        path.name
        for path in (drivers.ROOT / "driver").rglob("*.cpp")
        if "/bigquery/v2/" in path.read_text()
    ]
    assert builders == ["api.cpp"]


def test_a_certificate_that_nobody_vouches_for_gets_no_token(warehouse, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(self_signed(warehouse.folder / "api.pem", "IP:127.0.0.1"))
    with serving(tls) as impostor:
        warehouse.policy({"endpoint": impostor.url})
        assert "certificate" in refusal(warehouse.cursor(), CHEAP, native=CHECK_FAILED)
    assert impostor.requests == []


def test_the_drivers_keys_and_the_policys(warehouse, api):
    warehouse.cursor("Catalog=billing;DefaultDataset=other.forum;SQLDialect=0").execute(CHEAP)
    warehouse.policy({"project": "pays", "location": "EU"})
    warehouse.cursor().execute(CHEAP)
    legacy, overridden = api.jobs()
    query = legacy["configuration"]["query"]
    assert query["useLegacySql"] is True
    assert query["defaultDataset"] == {"projectId": "other", "datasetId": "forum"}
    assert overridden["jobReference"] == {"projectId": "pays", "location": "EU"}
    assert overridden["configuration"]["query"]["defaultDataset"]["projectId"] == "billing"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"max_scan": None}, "neither max_scan nor max_dollars"),
        ({"max_scan": 10}, "such as 500 MB or 10 GiB"),
        ({"max_cost": 5}, "in place of max_cost"),
        ({"bigquery": {"endpoint": "http://bigquery.example"}}, "must start with https://"),
        ({"bigquery": {"endpoint": "http://127.0.0.1@bigquery.example"}}, "must start with https"),
    ],
)
def test_a_policy_that_does_not_fit_fails_the_connect(warehouse, keys, cause):
    warehouse.policy(**keys)
    with pytest.raises(pyodbc.Error, match=cause):
        warehouse.cursor()
