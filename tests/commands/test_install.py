"""costfence install, and what is packaged with it. Each test has ODBC files of its own."""

import gzip
import json
import os
import pwd
import re
import subprocess
import sys
import tempfile
from configparser import ConfigParser
from pathlib import Path

import pytest

from tests.clients import drivers, shop
from tests.clients.drivers import BUILD, PREFIX, ROOT
from tests.server import StandIn

SCHEMA = ROOT / "config/policy.schema.json"
CLIENT = """
import pyodbc, sys
try:
    pyodbc.connect(f"DSN={sys.argv[1]};UID=agent;PWD=x", autocommit=True).execute(sys.argv[2])
    print("ran")
except pyodbc.Error as error:
    print(error)
"""


def run(*command, env=None):
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=30)


def sections(path):
    parser = ConfigParser(interpolation=None)
    parser.read(path)
    return parser


class Machine:
    def __init__(self, folder, server):
        self.folder = folder
        self.drivers = folder / "etc/drivers.ini"
        self.dsns = folder / "etc/odbc.ini"
        self.policy = folder / "etc/costfence/policy.yaml"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("COSTFENCE", "SUDO"))}
        self.env |= {
            "ODBCSYSINI": str(folder / "etc"),
            "ODBCINSTINI": "drivers.ini",
            "ODBCINI": str(folder / "home/odbc.ini"),
            "HOME": str(folder / "home"),
        }
        self.policy.parent.mkdir(parents=True)
        (folder / "home").mkdir()
        microsoft, freetds = drivers.microsoft(), drivers.freetds()
        installed = {
            "ODBC": {"Trace": "No"},
            microsoft.name: {"Driver": microsoft.library},
            "FreeTDS": {"Driver": "libtdsodbc.so", "CPTimeout": 60},
            "SQLite3": {"Driver": drivers.debian_library("libsqlite3odbc.so")},
            "Gone": {"Driver": folder / "gone.so"},
        }
        dsns = {
            "shop": {"Driver": microsoft.name, **microsoft.address(server.host, server.port)},
            "tds": {"driver": "freetds", **freetds.address(server.host, server.port)},
            "path": {"Driver": freetds.library, **freetds.address(server.host, server.port)},
            "lite": {"Driver": "SQLite3", "Database": ":memory:"},
        }
        drivers.write_ini(self.drivers, installed)
        drivers.write_ini(self.dsns, dsns)

    def costfence(self, *arguments, status=0):
        result = run(PREFIX / "bin/costfence", *arguments, env=self.env)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    def install(self, *arguments, status=0):
        return self.costfence("install", *arguments, status=status)

    def query(self, dsn, sql):
        result = run(sys.executable, "-c", CLIENT, dsn, sql, env=self.env)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def files(self):
        """Without the empty ones, which unixODBC makes when a client connects."""
        found = {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}
        return {path: content for path, content in found.items() if content}


@pytest.fixture(scope="module")
def running():
    with StandIn() as server:
        yield server


@pytest.fixture
def server(running):
    running.restart()
    running.add(*shop.RULES)
    return running


@pytest.fixture
def machine(tmp_path, server):
    return Machine(tmp_path, server)


def test_each_driver_gets_the_library_that_fits(machine):
    assert re.search(r"Skipped +Gone: .*gone\.so", machine.install())
    ini = sections(machine.drivers)
    twins = {name: Path(ini[name]["Driver"]) for name in ini if "Target" in ini[name]}
    assert {name: library.name for name, library in twins.items()} == {
        "CostFence": "libcostfencew.so",
        "CostFence FreeTDS": "libcostfence.so",
        "CostFence SQLite3": "libcostfencea.so",
    }
    assert all(library.is_relative_to(PREFIX) and library.exists() for library in twins.values())
    assert ini["CostFence FreeTDS"]["CPTimeout"] == "60"


@pytest.mark.parametrize("scope", [(), ("--user",)], ids=["system", "user"])
@pytest.mark.parametrize("dsn", ["shop", "tds", "path"])
def test_copy_observes_and_then_enforces(machine, server, dsn, scope):
    before = machine.files()
    assert "NOT ENFORCING YET" in machine.install("--dsn", dsn.upper(), *scope)
    if scope:
        assert before.items() <= machine.files().items()
    assert machine.query(f"{dsn}_guarded", shop.COSTLY) == "ran"
    (log,) = machine.folder.rglob("audit.jsonl")
    assert 412 in [json.loads(line).get("cost") for line in log.read_text().splitlines()]

    (policy,) = machine.folder.rglob("policy.yaml")
    policy.write_text(policy.read_text().replace("mode: observe", "max_cost: 50"))
    assert "NOT ENFORCING" not in machine.install("--dsn", dsn, *scope)
    assert "(90001)" in machine.query(f"{dsn}_guarded", shop.COSTLY)
    assert len(server.record().ran("orders a")) == 1
    assert machine.query(f"{dsn}_guarded", shop.CHEAP) == "ran"


def test_driver_without_prices_gets_engine_none(machine):
    machine.install("--dsn", "lite")
    assert "engine: none" in machine.policy.read_text()
    assert machine.query("lite_guarded", "SELECT 1") == "ran"


def test_explain_needs_no_limit_and_gives_no_price_under_engine_none(machine):
    machine.install("--dsn", "lite")
    explain = ("explain", "--dsn", "lite_guarded", "DELETE FROM orders")
    assert machine.costfence(*explain).startswith("ALLOW: it has no price")
    for limit in ((), ("--max-cost", "5")):
        answer = json.loads(machine.costfence(*explain, "--json", *limit))
        assert (answer["verdict"], answer["cost"]) == ("allow", None)


def test_check_finds_the_policy_without_microsofts_driver(machine):
    installed = machine.drivers.read_text()
    machine.drivers.write_text(installed[installed.index("[FreeTDS]") :])
    machine.install("--dsn", "tds")
    assert json.loads(machine.costfence("check", "--json"))["file"] == str(machine.policy)


def test_the_policy_option_wins_over_the_shells_variable(machine):
    machine.env["COSTFENCE_POLICY_FILE"] = str(machine.folder / "other.yaml")
    machine.install("--dsn", "shop", "--policy", machine.folder / "chosen.yaml")
    del machine.env["COSTFENCE_POLICY_FILE"]
    assert machine.query("shop_guarded", shop.CHEAP) == "ran"
    assert not (machine.folder / "other.yaml").exists()


def test_users_twin_is_not_hidden_by_the_systems(machine):
    machine.install()
    machine.install("--user", "--dsn", "shop")
    assert machine.query("shop_guarded", shop.CHEAP) == "ran"
    assert (machine.folder / "home/.local/state/costfence/audit.jsonl").stat().st_size > 0
    assert (machine.folder / "home/odbc.ini").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace(b"\n", b"\r\n").rstrip(),
    ],
    ids=["plain", "crlf", "no last newline", "notepad"],
)
def test_runs_twice_and_removes_without_a_trace(machine, save):
    machine.policy.write_bytes((ROOT / "config/policy.yaml").read_bytes())
    for path, content in machine.files().items():
        path.write_bytes(save("# Zoë's\n".encode() + content + b"\n# the end\n"))
    machine.policy.write_bytes(b"\xef\xbb\xbf" + machine.policy.read_bytes())
    real = machine.dsns.rename(machine.folder / "real.ini")
    real.chmod(0o640)
    machine.dsns.symlink_to("../real.ini")
    before = machine.files()
    machine.install("--dsn", "shop", "--dry-run")
    assert machine.files() == before
    assert not (machine.policy.parent / "log").exists()

    machine.install("--dsn", "shop")
    after = machine.files()
    assert machine.query("shop_guarded", shop.COSTLY) == "ran"
    (machine.policy.parent / "log/audit.jsonl").unlink()
    assert after[real].startswith(before[real])
    assert all(text.count(b"\r\n") in (0, text.count(b"\n")) for text in after.values())
    assert machine.dsns.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert "Added" not in machine.install("--dsn", "shop")
    machine.install("--remove", "--dry-run")
    assert machine.files() == after
    machine.install("--remove")
    assert machine.files() == before


def test_removes_one_copy_and_then_its_own_policy(machine):
    before = machine.files()
    machine.install("--dsn", "shop")
    machine.install("--dsn", "tds", "--as", "a: #b")
    assert "no such copy" in machine.install("--remove", "--dsn", "shpo")
    assert "no such copy" not in machine.install("--remove", "--dsn", "shop")
    assert "shop_guarded" not in machine.dsns.read_text() + machine.policy.read_text()
    assert machine.query("a: #b", shop.CHEAP) == "ran"
    machine.install("--remove")
    after = machine.files()
    assert after.pop(machine.policy.parent / "log/audit.jsonl")
    assert after == before
    assert not machine.policy.exists()


def test_remove_keeps_what_the_operator_has_built_on(machine):
    machine.install("--dsn", "shop")
    edited = machine.policy.read_text() + "    max_cost: 7\n"
    machine.policy.write_text(edited)
    machine.dsns.write_text(machine.dsns.read_text() + "[mine]\nDriver = CostFence\n")
    assert "[mine] uses" in machine.install("--remove", status=1)
    assert machine.policy.read_text() == edited
    assert [name for name in sections(machine.drivers) if "CostFence" in name] == ["CostFence"]


@pytest.mark.parametrize(
    "content",
    [b"dsns: {a: {max_cost: 1}}\n", b"defaults: [\n", "defaults:\n".encode("utf-16"), b"{dsns: }"],
)
def test_policy_that_cannot_be_edited_is_left_alone(machine, content):
    machine.policy.write_bytes(content)
    output = machine.install("--dsn", "shop", status=1)
    assert machine.policy.read_bytes() == content
    machine.policy.write_text(output[output.rindex("dsns:\n") :])
    assert machine.query("shop_guarded", shop.COSTLY) == "ran"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--dsn", "nowhere"], "no DSN named 'nowhere'"),
        (["--dsn", "shop", "--as", "TDS"], "exists already"),
        (["--dsn", "shop", "--as", "x" * 33], "32 bytes"),
        (["--dsn", "shop", "--as", "a]\n[b"], "cannot be a name"),
        (["--dsn", "shop", "--app-user", "no-such-user"], "no user"),
        (["--dsn", "shop", "--dry-run", "--audit", "${HOME}/log"], "cannot name"),
        (["--dsn", "shop", "--dry-run", "--audit", b"\xff/log"], "cannot name"),
        (["--name", "FreeTDS"], "another driver"),
        (["--driver", "Gone"], "gone.so"),
    ],
)
def test_bad_request_changes_nothing(machine, arguments, cause):
    before = machine.files()
    assert cause in machine.install(*arguments, status=2)
    assert machine.files() == before


def test_one_file_that_cannot_be_written_stops_all(machine):
    # The draft's name is longer than a file's may be.
    machine.dsns.symlink_to(machine.dsns.rename(machine.folder / ("x" * 255)))
    before = machine.files()
    assert "cannot write" in machine.install("--dsn", "shop", status=2)
    assert machine.files() == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_ini_file_that_unixodbc_cannot_read_is_named(machine, encoding):
    machine.dsns.write_text(machine.dsns.read_text(), encoding)
    assert re.search("odbc.ini.*byte-order mark", machine.install("--dsn", "shop", status=2))


def test_private_dsn_is_not_copied_to_a_public_file(machine):
    machine.dsns.chmod(0o640)
    public = machine.folder / "home/odbc.ini"
    public.touch()
    public.chmod(0o644)
    assert "chmod 600" in machine.install("--user", "--dsn", "shop", status=2)
    assert public.read_text() == ""


def test_name_for_django(machine):
    name = "ODBC Driver CostFence for SQL Server"
    machine.install("--name", name)
    assert sections(machine.drivers)[name]["Target"] == drivers.microsoft().name


@pytest.mark.skipif(os.getuid() != 0, reason="only root can act for another user")
def test_audit_log_is_tried_as_the_applications_user(machine):
    arguments = ["--dsn", "shop", "--app-user", "nobody"]
    machine.folder.chmod(0o700)
    assert "nobody cannot write" in machine.install(*arguments, status=2)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        machine.install(*arguments, "--audit", f"{folder}/log/audit.jsonl")
        assert os.stat(f"{folder}/log").st_uid == pwd.getpwnam("nobody").pw_uid


def test_schema_has_the_drivers_keys_and_choices(machine):
    def complaint(setting):
        machine.policy.write_text(f"defaults:\n  {setting}\n")
        return machine.install("--dsn", "shop", "--dry-run", status=1)

    keys = json.loads(SCHEMA.read_text())["$defs"]["settings"]["properties"]
    assert set(keys) == set(re.findall("keys here are (.*)", complaint("zzz: 1"))[0].split(", "))
    for name, key in keys.items():
        if "anyOf" in key:
            choices = " or ".join(key["anyOf"][0]["enum"])
            assert f"must be {choices}, but" in complaint(f"{name}: zzz")


def test_schema_accepts_the_examples_and_not_mistakes(machine):
    validate = [sys.executable, "-m", "check_jsonschema", "--schemafile", SCHEMA]
    machine.install("--dsn", "lite")
    result = run(*validate, machine.policy, *ROOT.glob("config/*.yaml"), ROOT / "demo/policy.yaml")
    assert result.returncode == 0, result.stdout
    machine.policy.write_text("dsns: {a: {maxcost: 1}, b: {max_cost: 0}, c: {mode: watch}}")
    assert set(re.findall(r"::\$\.dsns\.(\w)", run(*validate, machine.policy).stdout)) == set("abc")


def completions(*words, env=None):
    script = '. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _costfence; echo "${COMPREPLY[@]}"'
    completion = BUILD / "packaging/costfence.bash"
    return run("bash", "-c", script, completion, "costfence", *words, env=env).stdout.split()


def test_man_page_and_completion_cover_the_help(machine):
    page = gzip.decompress((BUILD / "packaging/costfence.1.gz").read_bytes()).decode()
    page = page.replace("\\&", "").replace("\\-", "-")
    listing = run(PREFIX / "bin/costfence", "--help").stdout.split("Subcommands:")[1]
    commands = re.findall(r"^  (\w+) ", listing.split("Example")[0], re.MULTILINE)
    assert "install" in commands
    assert completions("") == commands
    for command in commands:
        usage = run(PREFIX / "bin/costfence", command, "--help").stdout
        options = set(re.findall(r"^ {2,6}(?:-\w,)?(--[\w-]+)", usage, re.MULTILINE))
        assert set(completions(command, "--")) == options
        section = page.split(f".SS costfence {command}\n")[1].split("\n.S")[0]
        assert all(option in section for option in options)
    assert completions("install", "--dsn", "sh", env=machine.env) == ["shop"]
    assert completions("install", "--policy", "") == []
