"""The policy file, as a connecting program meets it."""

import pytest

from tests.clients import shop
from tests.clients.checks import eventually, is_allowed, refusal


@pytest.mark.parametrize(
    ("policy", "line", "cause"),
    [
        ("defaults:\n  max_cost: 5\n unpriced: allow\n", 3, "YAML"),
        ("defaults:\n  max_cost: 5\n  max_secnods: 9\n", 3, "max_seconds"),
        ("defaults:\n  max_cost: 5\n  max_cost: 6\n", 3, "max_cost"),
        ("defaults:\n  max_cost: -5\n", 2, "max_cost"),
        ("defaults:\n  max_cost: 0\n", 2, "max_cost"),
        ("defaults:\n  max_cost:\n", 2, "max_cost"),
        ("defaults:\n  max_cost: lots\n", 2, "lots"),
        ("defaults:\n  max_cost: 1,5\n", 2, "1,5"),
    ],
)
def test_a_bad_policy_fails_the_connect(box, policy, line, cause):
    box.write_policy(policy)
    message = box.connect_error()
    assert "[CostFence]" in message
    assert cause in message.partition(f"{box.policy_file}:{line}:")[2], message


def test_a_missing_policy_fails_the_connect_before_any_login(box, server):
    box.policy_file.unlink()
    assert str(box.policy_file) in box.connect_error()
    assert not server.record().connections


def test_a_policy_without_a_limit_for_this_dsn_fails_the_connect(box):
    box.write_policy("dsns:\n  elsewhere:\n    max_cost: 5\n")
    assert "max_cost" in box.connect_error()


def limit_of(box, string):
    return refusal(box.connect(string).cursor(), shop.COSTLY).partition("limit ")[2][:2]


def test_a_file_as_people_save_it(box):
    text = f'\ufeffdefaults:\n  max_cost: 11\ndsns:\n  {box.dsn.upper()}:\n    max_cost: "22"\n'
    box.write_policy(text.replace("\n", "\r\n"))
    assert limit_of(box, box.guarded) == "22"


def test_which_entry_applies(box, monkeypatch):
    named = box.add_dsn(box.twin)
    chosen = box.add_dsn(box.twin, CostFencePolicy="tight")
    box.write_policy(
        "defaults: {max_cost: 11}\n"
        f"dsns: {{{named}: {{max_cost: 22}}, tight: {{max_cost: 33}}, loose: {{max_cost: 44}}}}\n"
    )
    without_dsn = box.by_driver(box.twin)
    assert limit_of(box, box.guarded) == limit_of(box, without_dsn) == "11"
    assert limit_of(box, f"{without_dsn};CostFencePolicy=LOOSE") == "44"
    # The connection string cannot loosen what the DSN's owner chose.
    assert limit_of(box, f"{box.by_dsn(named)};CostFencePolicy=loose") == "22"
    assert limit_of(box, f"{box.by_dsn(chosen)};CostFencePolicy=loose") == "33"
    assert "nonesuch" in box.connect_error(f"{without_dsn};CostFencePolicy=nonesuch")
    monkeypatch.setenv("COSTFENCE_POLICY", "loose")
    assert limit_of(box, without_dsn) == "44"
    assert limit_of(box, box.by_dsn(chosen)) == "33"


def test_the_variable_overrides_the_drivers_policy_file(box, monkeypatch):
    other = box.folder / "other.yaml"
    other.write_text("defaults: {max_cost: 22}\n")
    monkeypatch.setenv("COSTFENCE_POLICY_FILE", str(other))
    assert limit_of(box, box.guarded) == "22"


def test_edits_reach_an_open_connection(box, monkeypatch):
    log = box.folder / "costfence.log"
    monkeypatch.setenv("COSTFENCE_LOG", str(log))
    box.limit(shop.LIMIT, cache_seconds=60)
    connection = box.connect()
    assert is_allowed(connection, shop.CHEAP)

    box.limit(0.0001, cache_seconds=60)
    eventually(lambda: not is_allowed(connection, shop.CHEAP))

    def broken_edit_is_logged():
        assert not is_allowed(connection, shop.CHEAP)
        return log.exists() and f"{box.policy_file}:2:" in log.read_text()

    box.write_policy("defaults:\n  max_cots: 1000\n")
    eventually(broken_edit_is_logged)
    assert not is_allowed(connection, shop.CHEAP)

    box.limit(shop.LIMIT)
    eventually(lambda: is_allowed(connection, shop.CHEAP))
