"""costfence doctor, against the stand-in: each line passing, and failing."""

import pytest

from tests.clients import drivers
from tests.clients.command import costfence
from tests.clients.doctor import doctor, having
from tests.server import Error, Rule

TEXT = [f"{name} nvarchar(128)" for name in "abcdef"]
BROKEN = Error(102, "Incorrect syntax.")
CATALOG = "costfence catalog"
TEMP_ROWS = "^SELECT n FROM #costfence_doctor"


@pytest.fixture(autouse=True)
def healthy(server):
    server.add(
        Rule("HAS_PERMS_BY_NAME", columns=TEXT[:3], rows=[("shop", "dbo", "or]ders")]),
        Rule(CATALOG, columns=TEXT, rows=[("unique", "pk", "id", None, None, None)]),
        Rule("^WAITFOR", delay=5),
    )


def test_a_sound_set_up_passes_and_is_left_as_it_was(box, server):
    lines = doctor(box.guarded)
    assert set(lines) - having("ok", lines) == {"audit log", "other DSNs"}
    assert having("failed", lines) == set()
    record = server.record()
    assert record.planned("or]]ders")
    assert not record.ran("FROM .dbo")
    writes = [event.text for event in record.ran("INSERT|UPDATE|DELETE|CREATE|DROP|ALTER")]
    assert set(writes) == {"CREATE TABLE #costfence_doctor (n int)"}
    assert len(record.find("begin")) == len(record.find("rollback")) > 0


@pytest.mark.parametrize(
    ("name", "status", "rule"),
    [
        ("side connection", "failed", Rule("^SELECT 1$", plan_fault="missing")),
        ("SHOWPLAN", "warning", Rule("HAS_PERMS_BY_NAME", columns=TEXT[:3])),
        ("nothing runs", "failed", Rule(TEMP_ROWS, columns=["n int"], rows=[(0,)])),
        ("parameters", "failed", Rule("AS uniqueidentifier", error=BROKEN)),
        ("long batches", "failed", Rule(r"^SELECT TOP \(1\) 1 ", plan_fault="cut")),
        ("catalog", "warning", Rule(CATALOG, error=BROKEN)),
        ("free statements", "failed", Rule(r"^SELECT TOP \(1\) name", shape="none")),
        ("private tables", "failed", Rule(TEMP_ROWS, error=BROKEN)),
        ("USE", "skipped", Rule("^USE master", error=Error(40508, "USE is not supported."))),
        ("cancel", "skipped", Rule("^WAITFOR")),
        ("after-stop probe", "failed", Rule("XACT_STATE", columns=TEXT[:4], rows=[[*"1100"]])),
    ],
)
def test_each_fault_of_the_server_shows_on_its_line(box, server, name, status, rule):
    server.add(rule)
    assert doctor(box.guarded)[name]["status"] == status


@pytest.mark.parametrize(
    ("option", "failed", "warned"),
    [
        ({"transaction_suppresses_showplan": True}, {"temporary tables"}, set()),
        ({"showplan_off_must_be_alone": False}, {"SHOWPLAN OFF", "mode stays on"}, set()),
        ({"cancel_always_rolls_back": True}, set(), {"cancel"}),
    ],
)
def test_the_other_outcome_of_an_unsure_fact(box, server, option, failed, warned):
    server.configure(**option)
    lines = doctor(box.guarded)
    assert having("failed", lines) == failed
    assert having("warning", lines) - {"other DSNs"} == warned


def test_a_missing_permission_comes_with_its_grant(box, server):
    server.configure(showplan_permission=False)
    lines = doctor(box.guarded)
    assert having("failed", lines) == {"SHOWPLAN"}
    assert lines["SHOWPLAN"]["fix"] == "run: USE [shop]; GRANT SHOWPLAN TO [agent]"


def test_a_failed_login_never_shows_the_password(box, server):
    server.configure(password="another")
    # The server quotes the user's name, which here is the password too.
    arguments = ("doctor", "--dsn", box.dsn, "--user", "s3cret")
    status, output, errors = costfence(*arguments, COSTFENCE_PASSWORD="s3cret")
    assert status == 1
    assert "FAIL  login" in output
    assert "Fix: " in output
    assert "***" in output
    assert "s3cret" not in output + errors


def test_libraries(box, server):
    server.configure(password="another")
    for name, twin in [
        ("guarded", {"Driver": box.driver.library}),
        ("real driver", {"Target": "No Such Driver"}),
        ("real driver", {"Target": ""}),
        ("CostFence library", {"Driver": box.folder / "libcostfence.so"}),
        ("CostFence library", {"Driver": drivers.shim("libcostfencea.so")}),
    ]:
        lines = doctor(box.by_dsn(box.add_dsn(box.add_twin(**twin))))
        assert having("failed", lines) - {"login"} == {name}


def test_policies(box):
    for name, status, policy in [
        ("policy", "failed", "defaults: {max_cots: 1}"),
        ("policy", "warning", "defaults: {mode: observe}"),
        ("cost limit", "failed", "defaults: {max_seconds: 1}"),
        ("audit log", "failed", f"defaults: {{engine: none, audit: {box.folder}/no/log}}"),
        ("audit log", "failed", f"defaults: {{engine: none, audit: {box.folder}}}"),
        ("policy entries", "warning", "defaults: {engine: none}\ndsns: {typo: {max_cost: 1}}"),
        ("policy entries", "ok", f"dsns: {{{box.dsn.upper()}: {{engine: none}}}}"),
    ]:
        box.write_policy(policy)
        assert doctor(box.guarded)[name]["status"] == status, policy


def test_the_audit_log_is_not_created(box):
    box.write_policy(f"defaults: {{max_cost: 1, audit: {box.folder}/log}}")
    assert "can be created" in doctor(box.guarded)["audit log"]["detail"]
    assert not (box.folder / "log").exists()


def test_unguarded_dsns_count_only_on_the_same_server(box, server):
    box.write_policy("defaults: {engine: none}")
    respelt = box.add_dsn(box.driver.name, Server=f"tcp:LOCALHOST, {server.port}")
    box.add_dsn(box.driver.name, Server="127.0.0.1,1")
    bare = box.bare.split(";")[0].removeprefix("DSN=")
    assert doctor(box.guarded)["other DSNs"]["detail"].endswith(f": {bare}, {respelt}")


def test_an_unknown_dsn_cannot_be_tested(box):
    status, _, errors = costfence("doctor", "--dsn", "nowhere")
    assert status == 2
    assert "No DSN named 'nowhere'" in errors


@pytest.mark.parametrize("start", ["Driver={CostFence;", "DSN=shop ", "DSN=shop;UID={agent;"])
def test_a_mistyped_string_never_shows_the_password(box, start):
    status, output, errors = costfence("doctor", "--connect", f"{start}PWD=s3cret")
    assert (status, output) == (2, "")
    assert "holds a password" in errors
    assert "s3cret" not in errors


def test_a_cancel_that_loses_the_transaction_unnoticed_fails(box, server):
    server.configure(cancel_always_rolls_back=True)
    server.add(Rule("XACT_STATE", columns=TEXT[:4], rows=[[*"1100"]]))
    assert doctor(box.guarded)["cancel"]["detail"] == "a cancel lost the transaction unnoticed"
