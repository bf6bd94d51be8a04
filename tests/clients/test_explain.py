"""The costfence command, and its explain subcommand."""

import json
import os
import pty
import re
import socket
import subprocess
import termios
import unicodedata
from contextlib import suppress

import pytest

from tests.clients import shop
from tests.clients.checks import CHECK_FAILED, UNPRICED, refusal
from tests.clients.command import COMMAND, costfence, failure

ORDERS = 'Database="[shop]" Schema="[dbo]" Table="[orders]"'
MISSING_INDEX = f"""<MissingIndexes><MissingIndexGroup Impact="87.5"><MissingIndex {ORDERS}>
  <ColumnGroup Usage="EQUALITY"><Column Name="[status]"/></ColumnGroup>
  <ColumnGroup Usage="INCLUDE"><Column Name="[net ]] gross]"/></ColumnGroup>
</MissingIndex></MissingIndexGroup></MissingIndexes>"""


def scan(cost=412, table="orders"):
    return f"""<RelOp PhysicalOp="Table Scan" LogicalOp="Table Scan" EstimateRows="2e7"
      TableCardinality="2e7" EstimatedTotalSubtreeCost="{cost}"><TableScan>
      <Object Database="[shop]" Schema="[dbo]" Table="[{table}]"/></TableScan></RelOp>"""


def above(operators, cost=412, name="Concatenation", tag="Concat"):
    return f"""<RelOp PhysicalOp="{name}" LogicalOp="{name}" EstimateRows="2e7"
      EstimatedTotalSubtreeCost="{cost}"><{tag}>{operators}</{tag}></RelOp>"""


def showplan(*roots):
    statements = "".join(
        f'<StmtSimple StatementType="SELECT"><QueryPlan>{root}</QueryPlan></StmtSimple>'
        for root in roots
    )
    return f"""<?xml version="1.0" encoding="utf-16"?>
<ShowPlanXML xmlns="http://schemas.microsoft.com/sqlserver/2004/07/showplan">
<BatchSequence><Batch><Statements>{statements}</Statements></Batch></BatchSequence></ShowPlanXML>"""


def explain(*arguments, **keywords):
    """The JSON, once the exit status has been seen to agree with it."""
    status, output, errors = costfence("explain", "--json", *arguments, **keywords)
    assert errors == ""
    answer = json.loads(output)
    assert status == (1 if answer["verdict"] == "refuse" else 0)
    return answer


def on_terminal(*arguments, columns=80, **env):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    env = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | env
    output = b""
    with subprocess.Popen([COMMAND, "explain", *arguments], stdout=theirs, env=env):
        os.close(theirs)
        with suppress(OSError), open(ours, "rb", buffering=0) as screen:  # EIO is the end
            while block := screen.read(4096):
                output += block
    return output.decode().replace("\r\n", "\n")


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Saves a plan, and gives the arguments that explain it."""
    monkeypatch.setenv("COSTFENCE_POLICY_FILE", str(tmp_path / "policy.yaml"))

    def save(plan, limit="50"):
        path = tmp_path / "query.sqlplan"
        path.write_bytes(plan.encode() if isinstance(plan, str) else plan)
        return ["--plan", path, *(["--max-cost", limit] if limit else [])]

    return save


def test_help_and_version():
    assert re.fullmatch(r"costfence \d+\.\d+\.\d+\n", costfence("--version")[1])
    for arguments in (["--help"], ["explain", "--help"]):
        status, output, _ = costfence(*arguments)
        assert status == 0
        assert re.search(r"Examples?:\n  costfence explain", output)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "explain"),
        ("explian", "explian"),
        ("explain SELECT", "--dsn"),
        ("explain --dsn a --plan b", "--plan"),
        ("explain --plan b SELECT", "excludes"),
        ("explain --plan absent.sqlplan --max-cost 1", "absent.sqlplan: No such file"),
        ("explain --dsn nowhere SELECT", "No DSN named 'nowhere'"),
        *((f"explain --plan b --max-cost={n}", "above 0") for n in ("0", "-1", "nan", "1,5")),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    assert cause in failure(*arguments.split())


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_saved_plan_in_each_encoding(saved, codec, mark):
    plan = mark + showplan(scan(table="Aufträge")).replace("\n", "\r\n")
    answer = explain(*saved(plan.encode(codec)))
    assert (answer["verdict"], answer["cost"], answer["code"]) == ("refuse", 412, 90001)
    assert answer["message"].startswith("[CostFence] Refused, not run: estimated cost 412")
    first = answer["findings"][0]
    assert (first["kind"], first["table"]) == ("unfiltered_scan", "dbo.Aufträge")
    assert (first["column"], first["share"]) == ("", 1)


@pytest.mark.parametrize("content", ["", "SELECT 1", showplan(scan())[:-40]])
def test_what_is_no_plan_has_no_verdict(saved, content):
    assert "query.sqlplan: not a usable plan" in failure("explain", *saved(content))


def test_a_saved_plan_takes_the_policy_unless_given_a_limit(saved, tmp_path):
    arguments = saved(showplan(scan()), limit=None)
    assert "--max-cost" in failure("explain", *arguments)
    (tmp_path / "policy.yaml").write_text("defaults: {max_cost: 500}\ndsns: {low: {max_cost: 5}}")
    answer = explain(*arguments)
    assert (answer["verdict"], answer["limit"], answer["message"]) == ("allow", 500, "")
    assert explain(*arguments, COSTFENCE_POLICY="low")["limit"] == 5
    assert explain(*arguments, "--max-cost", "1.5")["limit"] == 1.5


def test_a_lucky_top_gets_the_leash(saved):
    lucky = (
        scan(0.01)
        .replace('EstimateRows="2e7"', 'EstimateRows="1" EstimateIO="400" EstimateCPU="12"')
        .replace("</TableScan>", "<Predicate><ScalarOperator/></Predicate></TableScan>")
    )
    arguments = saved(showplan(above(lucky, 0.01, "Top", "Top")))
    assert explain(*arguments)["verdict"] == "leash"
    assert re.match(
        r"LEASH: .* costs 412\. It may run for 5 s", costfence("explain", *arguments)[1]
    )


def test_the_text_has_every_part(saved):
    arguments = saved(showplan(MISSING_INDEX * 2 + scan()))
    answer = explain(*arguments)
    status, text, _ = costfence("explain", *arguments)
    create = (
        "CREATE INDEX [IX_orders_status] ON [shop].[dbo].[orders] ([status]) "
        "INCLUDE ([net ]] gross]);"
    )
    assert status == 1
    assert text.startswith("REFUSE: estimated cost 412 is over the limit 50.\n")
    assert answer["message"] in text
    assert f"Fix:   {answer['findings'][0]['fix']}" in text
    assert text.count(create) == 1
    assert [index["statement"] for index in answer["missing_indexes"]] == [create]
    assert "CREATE INDEX" not in answer["message"]
    assert re.search(r"█{10} +100% +412 +20M +Table Scan dbo\.orders", text)
    assert "\x1b" not in text


def test_names_cannot_steer_the_terminal_or_break_json(saved):
    plan = showplan(above(scan(table="a&#27;[2J&#10;\u202eBAD"), name="Op&#27;&#155;"))
    arguments = saved(plan.encode().replace(b"BAD", b"\xff\xfe"))
    text = costfence("explain", *arguments)[1] + explain(*arguments)["findings"][0]["table"]
    assert "[2J" in text
    assert not set(text) & set("\x1b\x9b\u202e")


def test_a_large_plan_folds_its_cheap_parts(saved):
    wide = above(scan(0.001) * 200 + scan(400, "big"), 400.2)
    arguments = saved(showplan(*[scan(0.001)] * 50, wide))
    text = costfence("explain", *arguments)[1].partition("\nPlan\n")[2]
    assert len(text.splitlines()) < 10
    for part in ("Query 51 of 51", "dbo.big", "200 more operators", "50 more queries", "--all"):
        assert part in text
    assert costfence("explain", "--all", *arguments)[1].count("Table Scan") == 251


@pytest.mark.parametrize("columns", [50, 80, 132])
def test_a_terminal_gets_colour_and_a_tree_that_fits(saved, columns):
    root = scan(table="注文" * 40)
    for _ in range(60):
        root = above(root)
    arguments = saved(showplan(root))
    coloured = on_terminal(*arguments, columns=columns)
    plain = on_terminal(*arguments, columns=columns, NO_COLOR="1")
    assert coloured.startswith("\x1b[1;31mREFUSE\x1b[0m")
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain
    tree = plain.partition("\nPlan\n")[2].splitlines()
    assert "Table Scan" in tree[-1]
    for line in tree:
        assert sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) <= columns
    assert "\x1b" not in on_terminal("--json", *arguments)


def test_it_gives_the_message_that_the_agent_gets(box):
    answer = explain("--connect", box.guarded, shop.COSTLY)
    assert answer["message"] == refusal(box.connect().cursor(), shop.COSTLY)


@pytest.mark.parametrize(
    ("sql", "verdict"),
    [
        (shop.COSTLY, "refuse"),
        (shop.CHEAP, "allow"),
        (shop.TOUCH, "allow"),
        ("-- all of them\nDELETE FROM dbo.accounts", "allow"),
        ("DROP TABLE dbo.accounts", "allow"),
    ],
)
def test_nothing_runs(box, server, sql, verdict):
    assert explain("--connect", box.guarded, sql)["verdict"] == verdict
    assert server.record().ran(r"dbo\.(orders|accounts)") == []
    assert server.record().planned(r"dbo\.(orders|accounts)") or sql.startswith("DROP")


def test_a_dsn_takes_its_login_and_its_own_entry(box):
    box.write_policy(f"defaults: {{max_cost: 1e9}}\ndsns: {{{box.dsn}: {{max_cost: 7}}}}")
    user, password = box.credentials()
    arguments = ["--dsn", box.dsn, "--user", user, shop.COSTLY]
    assert explain(*arguments, COSTFENCE_PASSWORD=password)["limit"] == 7
    answer = explain(*arguments, "--max-cost", "1e12", COSTFENCE_PASSWORD=password)
    assert answer["verdict"] == "allow"


def test_an_unguarded_connection_needs_only_a_limit(box):
    no_policy = {"COSTFENCE_POLICY_FILE": str(box.folder / "absent.yaml")}
    for string in (box.bare, box.by_driver(box.driver.name)):
        arguments = ["--connect", string, shop.COSTLY]
        assert explain(*arguments, "--max-cost", "50", **no_policy)["verdict"] == "refuse"
        assert "absent.yaml" in failure("explain", *arguments, **no_policy)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_sql_on_standard_input(box, server, codec):
    script = f"-- Süd\r\n{shop.COSTLY}\r\n".encode(codec)
    assert explain("--connect", box.guarded, stdin=script)["cost"] == 412
    assert "\ufeff" not in server.record().planned(r"dbo\.orders")[0].text


def test_standard_input_may_be_a_socket(box):
    ours, theirs = socket.socketpair()
    with theirs:
        with ours:
            ours.sendall(shop.CHEAP.encode())
        command = [COMMAND, "explain", "--connect", box.guarded]
        assert subprocess.check_output(command, stdin=theirs, timeout=30).startswith(b"ALLOW")


def test_no_price_is_not_a_cost_of_zero(box, server):
    answer = explain("--connect", box.guarded, "EXEC (@text)")
    assert (answer["verdict"], answer["code"], answer["cost"]) == ("refuse", UNPRICED, None)
    server.configure(showplan_permission=False)
    answer = explain("--connect", box.guarded, shop.CHEAP)
    assert (answer["verdict"], answer["code"], answer["cost"]) == ("refuse", CHECK_FAILED, None)
    assert "SHOWPLAN" in answer["message"]


def test_live_errors_name_their_cause(box):
    live = ["explain", "--connect", box.guarded]
    assert "Invalid object name" in failure(*live, shop.NO_SUCH_TABLE)
    assert "no SQL" in failure(*live, stdin=b"\xef\xbb\xbf\r\n")
    assert "UTF-8" in failure(*live, stdin="SELECT 'Süd'".encode("cp1252"))
    box.write_policy("defaults: {max_cots: 5}")
    assert "max_cots" in failure(*live, shop.CHEAP)
