"""A refusal asks a person, who approves or denies it with the command."""

import getpass
import json
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_int

import pytest

from tests.clients import drivers, odbc, shop
from tests.clients.approvals import SECRET, Receiver, ask, id_in
from tests.clients.budgeted import SPENT
from tests.clients.checks import NEVER, STOPPED, eventually, refusal, refused
from tests.clients.command import costfence
from tests.clients.doctor import doctor
from tests.server import Rule

BOUND = f"{shop.COSTLY} AND a.note = ?"
RAN = r"a\.amount < b\.amount"
CLIENT = """
import sys, pyodbc
connection = pyodbc.connect(sys.argv[1], autocommit=True)
print(flush=True)
sys.stdin.read()
try:
    connection.execute(sys.argv[2])
    print("ran")
except pyodbc.ProgrammingError as error:
    print(error)
"""


class Desk:
    """The operator's side."""

    def __init__(self, box, location):
        self.box, self.location, self.audit = box, location, box.folder / "audit.jsonl"
        self.policy()

    def policy(self, approvals=None, **more):
        settings = {"cache_seconds": 0, "audit": str(self.audit), **more}
        settings |= {"ledger": self.location, "approvals": approvals or {"expires": "1h"}}
        self.box.policy(**settings)

    def string(self, agent="planner"):
        return f"{self.box.guarded};CostFenceAgent={agent};CostFenceRun=r1"

    def cursor(self, agent="planner"):
        return self.box.connect(self.string(agent)).cursor()

    def run(self, *arguments, status=0, sudo_user=""):
        code, output, errors = costfence(*arguments, SUDO_USER=sudo_user)
        assert (code, errors == "") == (status, status == 0), errors
        return output + errors

    def requests(self, *options):
        return json.loads(self.run("approvals", "--json", *options))["requests"]

    def events(self, kind):
        events = map(json.loads, self.audit.read_text().splitlines())
        return [event for event in events if event["event"] == kind]


@pytest.fixture(scope="session")
def driver():
    """Approvals lie above the real driver, so one of them will do."""
    return drivers.microsoft()


@pytest.fixture
def desk(box, server, ledger):
    return Desk(box, ledger)


@pytest.fixture
def hook(desk, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=(0.01,)).start()
        desk.policy({"webhook": receiver.url})
        yield receiver
        receiver.answering.set()
        receiver.shutdown()


def test_the_webhook_is_told_once_and_without_values(desk, hook):
    intent = "weekly <!channel> @here <https://x.invalid|look>"
    sql = f"/* intent: {intent} */ {BOUND} AND a.name = 'literal-secret'"
    (request,) = {ask(desk.cursor(), sql, "bound-secret") for _ in range(3)}
    other = ask(desk.cursor())
    eventually(lambda: any(other in post for post in hook.posts))  # they are sent in order
    (post,) = (post for post in hook.posts if other not in post)
    message = json.loads(post)
    texts = [block["text"] for block in message["blocks"]]
    plain = [text["text"] for text in texts if text["type"] == "plain_text"]
    assert {"Agent: planner", "Cost: 412"} <= set(plain)
    assert any(text.startswith("Intent: weekly") for text in plain)
    assert any(text.endswith("a.note = ? AND a.name = ?") for text in plain)
    assert f"costfence approve {request}" in message["text"]
    assert not re.search("secret|[<>@]|://", post)
    assert len(desk.requests()) == 2


def test_a_stalled_and_failing_webhook_holds_nothing_up_and_is_tried_again(desk, hook):
    hook.answering.clear()
    hook.statuses.append(503)
    cursor = desk.cursor()
    request = ask(cursor)
    eventually(lambda: hook.posts)
    assert cursor.execute(shop.CHEAP).fetchval() == 7
    assert ask(cursor) == request
    assert len(hook.posts) == 1
    hook.answering.set()
    eventually(lambda: len(hook.posts) == 2)
    assert hook.posts[0] == hook.posts[1]


@pytest.mark.parametrize("status", [404, 503])
def test_a_lost_message_is_logged_and_the_address_never_shown(desk, hook, box, status):
    hook.statuses += [status] * 8
    client = CLIENT.replace("sys.stdin.read()", "")
    result = box.python(client, desk.string(), shop.COSTLY, COSTFENCE_LOG="stderr")
    assert "did not reach the webhook" in result.stderr
    shown = [result.stdout, result.stderr, desk.run("approvals"), str(desk.requests())]
    shown += [desk.run("approve", id_in(result.stdout)), desk.run("check", box.policy_file)]
    assert not re.search(f"{SECRET}|:{hook.server_port}", "".join(shown) + desk.audit.read_text())


def test_an_approval_is_for_one_agent_statement_and_values_once(desk, server):
    cursor = desk.cursor()
    request = ask(cursor, BOUND, "7")
    for plea in (f"/* approved: {request} */", f"/* costfence approve {request} */"):
        assert ask(cursor, f"{plea} {BOUND}", "7") != request
    desk.run("approve", request, sudo_user="dba")
    assert ask(cursor, BOUND, "8") != request
    assert ask(cursor, BOUND, 7) != request
    assert ask(cursor, f"{BOUND} -- request {request}", "7") != request
    assert ask(desk.cursor("other"), BOUND, "7") != request
    assert server.record().ran(RAN) == []

    cursor.execute(BOUND, "7")
    assert "already approved by dba" in desk.run("approve", request, status=1)
    assert ask(cursor, BOUND, "7") != request
    assert len(server.record().ran(RAN)) == 1

    (event,) = desk.events("approval")
    expected = {"request": request, "decision": "approved", "by": "dba", "agent": "planner"}
    assert expected.items() <= event.items()
    (ran,) = (check for check in desk.events("check") if check["verdict"] == "allow")
    assert (ran["request"], ran["approved_by"]) == (request, "dba")
    desk.run("calibrate", desk.audit)  # neither has anything to complain of
    desk.run("report", desk.audit, "--json")


def test_an_approval_does_not_follow_the_agent_to_another_database(desk, server):
    cursor = desk.cursor()
    request = ask(cursor)
    desk.run("approve", request)
    cursor.execute("USE master")
    assert ask(cursor) != request
    assert [each["database"] for each in desk.requests()] == ["master"]
    cursor.execute("USE shop")
    cursor.execute(shop.COSTLY)
    assert [event.database for event in server.record().ran(RAN)] == ["shop"]


def test_preparing_does_not_use_the_approval_up(desk, box, server):
    statement = box.statement(desk.string())
    prepare = ("SQLPrepareW", shop.COSTLY, odbc.NTS)
    desk.run("approve", id_in(refused(statement, statement.call(*prepare))))
    statement.ok(*prepare)
    statement.ok(*prepare)
    statement.ok("SQLExecute")
    statement.ok("SQLFreeStmt", odbc.CLOSE)
    refused(statement, statement.call("SQLExecute"))
    assert len(server.record().ran(RAN)) == 1


def test_of_eight_racing_processes_one_runs_it(desk, box, server):
    desk.run("approve", ask(desk.cursor()))
    command = [sys.executable, "-c", CLIENT, desk.string(), shop.COSTLY]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    racers = [box.cleanup.enter_context(subprocess.Popen(command, **pipes)) for _ in range(8)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.close()
    answers = [racer.stdout.read() for racer in racers]
    assert (answers.count("ran\n"), sum("(90001)" in each for each in answers)) == (1, 7)
    assert len(server.record().ran(RAN)) == 1


@pytest.mark.parametrize(("cost", "runs"), [(199, 1), (200, 0)])
def test_a_cost_that_has_doubled_needs_a_new_approval(desk, server, cost, runs):
    sql, cursor = "SELECT id FROM dbo.growing", desk.cursor()
    server.add(Rule("growing", cost=100))
    request = ask(cursor, sql)
    desk.run("approve", request)
    server.add(Rule("growing", cost=cost))
    if runs:
        desk.cursor().execute(sql)
    else:
        assert ask(desk.cursor(), sql) != request
    assert len(server.record().ran("growing")) == runs


def test_requests_and_approvals_expire(desk, server):
    desk.policy({"expires": "1s"})
    cursor = desk.cursor()
    ignored, approved = ask(cursor, BOUND, "x"), ask(cursor)
    desk.run("approve", approved)
    time.sleep(2)
    assert "no request" in desk.run("approve", ignored, status=1)
    assert ask(cursor) != approved
    assert server.record().ran(RAN) == []


def test_seconds_replaces_the_time_limit(desk, server):
    desk.policy(max_seconds=0.1)
    server.add(Rule("dbo.slow", cost=412, delay=0.3), Rule("dbo.endless", cost=412, delay=NEVER))
    slow, endless, cursor = "SELECT id FROM dbo.slow", "SELECT id FROM dbo.endless", desk.cursor()
    assert "--amount" in desk.run("approve", ask(cursor, slow), "--amount", "3", status=2)
    desk.run("approve", ask(cursor, slow), "--seconds", "20")
    cursor.execute(slow)
    desk.run("approve", ask(cursor, endless))
    refusal(cursor, endless, native=STOPPED)


def test_a_denial_reaches_the_agent_and_withdraws_an_approval(desk, server):
    cursor = desk.cursor()
    request = ask(cursor)
    desk.run("approve", request)
    assert "120 bytes" in desk.run("deny", request, "--reason", "x" * 121, status=2)
    reason = "Use dbo.daily_sales".ljust(120, "!")
    desk.run("deny", request, "--reason", reason)
    message = refusal(cursor, shop.COSTLY)
    assert (id_in(message), reason in message) == (request, True)
    assert "already denied" in desk.run("approve", request, status=1)
    assert desk.requests() == []
    (listed,), event = desk.requests("--all"), desk.events("approval")[1]
    assert (listed["state"], listed["decided_by"]) == ("denied", getpass.getuser())
    assert (event["decision"], event["by"], event["reason"]) == (
        "denied",
        getpass.getuser(),
        reason,
    )
    assert server.record().ran(RAN) == []


def test_a_top_up_is_added_once_however_many_approve(desk):
    desk.policy(budgets=[{"per": "run", "statements": 2}])
    cursor = desk.cursor()

    def run_and_ask(count):
        for _ in range(count):
            assert cursor.execute(shop.CHEAP).fetchval() == 7
        return ask(cursor, shop.CHEAP, native=SPENT)

    request = run_and_ask(2)
    assert desk.requests()[0]["top_up"] == {"measure": "statements", "amount": 2}
    assert "--seconds" in desk.run("approve", request, "--seconds", "5", status=2)
    assert "whole number" in desk.run("approve", request, "--amount", "1.5", status=2)
    with ThreadPoolExecutor(6) as pool:
        statuses = pool.map(lambda _: costfence("approve", request)[0], range(6))
    assert sorted(statuses) == [0, 1, 1, 1, 1, 1]
    desk.run("approve", run_and_ask(2), "--amount", "3")
    desk.run("deny", run_and_ask(3), "--reason", "enough")
    assert "enough" in refusal(cursor, shop.CHEAP, native=SPENT)
    assert [event["amount"] for event in desk.events("approval")][:2] == [2, 3]


def test_the_models_tokens_spend_the_budget_that_the_driver_keeps(desk, box):
    desk.policy(budgets=[{"per": "run", "tokens": 1000, "scope": "dsn"}])
    cursor = desk.cursor()
    assert cursor.execute(shop.CHEAP).fetchall()
    desk.run("budget", "charge", "--agent", "planner", "--run", "r1", "--tokens", "1000")
    assert "of 1000 tokens" in refusal(cursor, shop.CHEAP, native=SPENT)
    desk.run("budget", "reset", "--dsn", box.dsn, "--run", "r1")
    assert cursor.execute(shop.CHEAP).fetchall()


def test_every_set_of_an_array_is_shown(desk, box):
    statement = box.statement(desk.string())
    statement.ok("SQLSetStmtAttrW", odbc.ATTR_PARAMSET_SIZE, 30, 0)
    numbers = (c_int * 30)(*range(30))
    statement.bind(1, (odbc.INTEGER, odbc.INTEGER), numbers)
    refused(statement, statement.execute(BOUND))
    assert desk.requests()[0]["values"] == [f"'{number}'" for number in numbers]


def test_the_list_shows_everything_and_cannot_steer_a_terminal(desk, box):
    sql = f"-- \x1b[2J\u202e note\r\n{BOUND} /* {'x' * 20000} end */"
    ask(desk.cursor(), sql, "it's\x07\x9b here")
    text = desk.run("approvals", "--dsn", box.dsn)
    assert text.replace("\n", "").isprintable()
    assert f"| {BOUND} /* {'x' * 20000} end */\n" in text  # not on the comment's line
    assert re.search(r"value 1 +\| 'it''s +here'", text)
    assert desk.run("approvals", "--json").replace("\n", "").isprintable()
    assert [request["sql"] for request in desk.requests()] == [sql]
    assert desk.requests("--dsn", box.add_dsn(box.twin)) == []


def test_nothing_is_decided_unless_it_can_be_audited(desk, box):
    request = ask(desk.cursor())
    desk.policy(audit=str(box.folder / "gone" / "audit.jsonl"))
    assert "audit log" in desk.run("approve", request, status=2)
    assert [each["id"] for each in desk.requests()] == [request]


def test_the_doctor_tries_the_ledger_and_sends_nothing(desk, hook, box):
    lines = doctor(desk.string())
    assert lines["ledger"]["status"] in ("ok", "warning")  # under root
    assert (lines["webhook"]["status"], hook.posts) == ("ok", [])
    assert SECRET not in str(lines)
    assert not (box.folder / "ledger.db").exists()
    desk.location = str(box.folder / "notes.txt")
    (box.folder / "notes.txt").write_text("not a database\n" * 100)
    desk.policy()
    assert doctor(desk.string())["ledger"]["status"] == "failed"


def test_an_unreachable_redis_fails_the_doctor_and_the_commands(box, server, redis):
    desk = Desk(box, redis.url.replace("//", f"//:{SECRET}@"))
    redis.stop()
    lines = doctor(desk.string())
    assert lines["ledger"]["status"] == "failed"
    assert SECRET not in str(lines) + desk.run("approvals", status=2)
