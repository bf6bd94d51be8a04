"""Observe mode on a real optimizer."""

import json

import pyodbc
import pytest

HEAVY = "SELECT count(*) FROM generate_series(1, 300000)"


@pytest.mark.parametrize("autocommit", [True, False])
def test_it_prices_and_changes_nothing(postgres, fence, tmp_path, autocommit):
    log = tmp_path / "audit.jsonl"
    # A limit under defaults is in SQL Server's units.
    policy = {"defaults": {"max_cost": 1}, "dsns": {"test": {"mode": "observe", "audit": log.name}}}
    fence.policy_file.write_text(json.dumps(policy))
    connection = fence.connect(fence.guarded(postgres.address()), autocommit)
    assert connection.execute("SHOW plan_cache_mode").fetchval() == "auto"
    assert connection.execute(HEAVY).fetchval() == 300000
    with pytest.raises(pyodbc.Error, match="42703"):
        connection.execute("SELECT nothing_here FROM pg_class")
    connection.execute("CREATE TEMP TABLE t AS SELECT 'secret' AS a")
    assert connection.execute("SELECT a FROM t WHERE a <> $x$secret$x$ || E'\\''").fetchval()

    checks = [event for event in map(json.loads, log.read_text().splitlines()) if "sql" in event]
    assert [event["verdict"] for event in checks] == ["allow", "allow", "error", "allow", "unknown"]
    assert (checks[1]["engine"], checks[1]["limit"]) == ("postgresql", None)
    assert checks[1]["cost"] > 1000
    assert "secret" not in log.read_text()
