"""costfence check."""

import json

import pytest

from tests.clients.command import costfence
from tests.clients.drivers import ROOT, odbc_environment, write_ini

EXAMPLE = ROOT / "config" / "policy.yaml"


@pytest.fixture
def check(tmp_path):
    def run(content, *options):
        file = tmp_path / "policy.yaml"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        status, output, errors = costfence("check", file, *options)
        return status, json.loads(output) if options else output, errors

    return run


def test_entries_are_shown_with_the_defaults_applied(check):
    policy = (
        "defaults: {max_cost: 50, max_seconds: 9}\n"
        "dsns: {a: {max_cost: 1.5, allow_procedures: [dbo.p]}, b: {unpriced: allow}}"
    )
    status, answer, _ = check(policy, "--json")
    assert (status, answer["ok"]) == (0, True)
    a, b = answer["dsns"]["a"], answer["dsns"]["b"]
    assert (a["max_cost"], a["max_seconds"], a["allow_procedures"]) == (1.5, 9, ["dbo.p"])
    assert (b["max_cost"], b["unpriced"], b["audit"]) == (50, "allow", None)
    text = check(policy)[1]
    assert "a\n  max_cost: 1.5\n" in text
    assert "b\n  max_cost: 50  # from defaults: SQL Server only\n" in text


@pytest.mark.parametrize(
    ("policy", "status"),
    [
        ("dsns: {a: {max_seconds: 5}}", 1),
        ("defaults: {max_seconds: 5}", 1),
        ("defaults: {max_cost: 5}\ndsns: {a: {engine: postgresql}}", 1),
        ("dsns: {a: {engine: postgresql, max_cost: 5}}", 0),
        ("dsns: {a: {mode: observe}}", 0),
        ("dsns: {a: {engine: none}}", 0),
    ],
)
def test_an_entry_that_could_not_connect_fails(check, policy, status):
    seen, text, _ = check(policy)
    assert seen == status
    assert ("! cannot connect" in text) == (status == 1)
    assert check(policy, "--json")[1]["ok"] == (status == 0)


def test_observing_is_said_loudly(check):
    text = check("dsns: {a: {mode: observe}, b: {max_cost: 1}}")[1]
    assert text.endswith("NOT ENFORCED, only observed: a.\n")
    assert "nothing is recorded" in text
    assert "NOT ENFORCED" not in check("dsns: {b: {max_cost: 1}}")[1]


def test_an_invalid_file_names_the_line(check):
    status, answer, errors = check("defaults:\n  max_cots: 5\n", "--json")
    assert (status, answer["ok"]) == (1, False)
    assert "policy.yaml:2:" in answer["error"]
    assert "max_cots" in errors


def test_a_missing_file_could_not_be_checked(tmp_path):
    status, output, errors = costfence("check", tmp_path / "none.yaml")
    assert (status, output) == (2, "")
    assert "none.yaml: No such file" in errors


def test_a_folder_could_not_be_checked(tmp_path):
    status, output, errors = costfence("check", tmp_path)
    assert (status, output, "is a folder" in errors) == (2, "", True)


def test_a_name_of_digits_stays_text_in_json(check):
    policy = "defaults: {max_scan: 1 GiB, bigquery: {project: 12345, price_per_tib: 5}}"
    shown = check(policy, "--json")[1]["defaults"]["bigquery"]
    assert (shown["project"], shown["price_per_tib"]) == ("12345", 5)


def test_the_file_is_found_as_the_driver_finds_it(tmp_path):
    write_ini(tmp_path / "odbcinst.ini", {"CostFence": {"PolicyFile": EXAMPLE}})
    other = tmp_path / "other.yaml"
    other.write_text("defaults: {max_cost: 1}")
    for variable, expected in (("", EXAMPLE), (str(other), other)):
        env = {**odbc_environment(tmp_path), "COSTFENCE_POLICY_FILE": variable}
        assert json.loads(costfence("check", "--json", **env)[1])["file"] == str(expected)


def test_the_example_reads_the_same_from_a_windows_editor(check):
    text = EXAMPLE.read_text()
    clean = check(text, "--json")
    assert clean[0] == 0
    assert check(text.replace("\n", "\r\n").encode("utf-8-sig"), "--json") == clean


def test_a_pasted_markdown_fence_is_named(check):
    status, _, errors = check(f"```yaml\n{EXAMPLE.read_text()}```\n")
    assert status == 1
    assert "remove the Markdown fences" in errors
