"""costfence budget."""

import json
import os
import subprocess

import pytest

from examples.charge_tokens import charge
from tests.clients.drivers import PREFIX, odbc_environment

BUDGETS = [{"per": "run", "tokens": 1000}, {"per": "365d", "tokens": 5000, "scope": "dsn"}]


@pytest.fixture
def budget(tmp_path, ledger, monkeypatch):
    entries = {"sales": {"budgets": BUDGETS}, "hr": {"budgets": [{"per": "1d", "statements": 9}]}}
    policy = tmp_path / "policy.yaml"
    policy.write_text(json.dumps({"defaults": {"max_cost": 50, "ledger": ledger}, "dsns": entries}))
    for name, value in odbc_environment(tmp_path).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("COSTFENCE_POLICY_FILE", str(policy))
    monkeypatch.setenv("PATH", str(PREFIX / "bin"), prepend=os.pathsep)

    def run(*arguments, status=0):
        result = subprocess.run(["costfence", "budget", *arguments], capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    return run


def spent(budget, *options):
    budgets = json.loads(budget("show", "--json", *options))["budgets"]
    return {(each["agent"], each["run"]): each["tokens"]["spent"] for each in budgets}


def test_the_harness_example_charges_and_learns_what_is_left(budget):
    assert [charge("sales", "a", "-r", tokens) for tokens in (300, 0, 650, 99)] == [700, 700, 50, 0]
    assert charge("SALES", "a", "next", 0) == 1000
    assert "1049 of 1000  spent" in budget("show")


def test_a_limit_is_shown_with_its_fraction(budget, tmp_path):
    policy = json.loads((tmp_path / "policy.yaml").read_text())
    policy["dsns"] = {"sales": {"budgets": [{"per": "run", "tokens": 1e12, "cost": 499.625}]}}
    (tmp_path / "policy.yaml").write_text(json.dumps(policy))
    budget("charge", "--agent", "a", "--run", "1", "--tokens", "1234567")
    assert "0 of 499.625\n" in budget("show")
    assert "1234567 of 1000000000000\n" in budget("show")


def test_show_and_reset_touch_only_what_is_named(budget, tmp_path):
    assert budget("show") == "Nothing has been spent.\n"
    assert not (tmp_path / "ledger.db").exists()
    for agent, run, tokens in (("a", "1", "10"), ("a", "2", "20"), ("b\x1b[2J", "1", "40")):
        budget("charge", "--agent", agent, "--run", run, "--tokens", tokens)
    assert "\x1b" not in budget("show") + budget("show", "--json")
    assert spent(budget, "--agent", "a", "--run", "2") == {("a", "2"): 20, (None, None): 70}
    assert spent(budget, "--dsn", "hr") == {}
    budget("reset", "--agent", "a", "--run", "1")
    assert spent(budget) == {("a", "2"): 20, ("b\x1b[2J", "1"): 40, (None, None): 70}
    budget("reset", "--agent", "a")
    budget("reset", "--agent", "a", status=1)
    assert spent(budget) == {("b\x1b[2J", "1"): 40, (None, None): 70}
    budget("reset", "--all")
    assert spent(budget) == {}


def test_a_mistake_is_named_and_charges_nothing(budget):
    for cause, arguments in (
        ("whole number", "charge --agent a --run 1 --tokens=-5"),
        ("whole number", "charge --agent a --run 1 --tokens nan"),
        ("--agent", "charge --run 1 --tokens 5"),
        ("--run", "charge --agent a --tokens 5"),
        ("no budget limits tokens", "charge --agent a --run 1 --tokens 5 --dsn hr"),
        ("slaes", "charge --agent a --run 1 --tokens 5 --dsn slaes"),
        ("--all", "reset"),
    ):
        assert cause in budget(*arguments.split(), status=2)
    assert spent(budget) == {}
