"""What the optimizer underrates is stopped by the clock, and no write is lost silently."""

import pyodbc
import pytest

from tests.clients.checks import STOPPED, eventually, refusal
from tests.postgresql.yard import PROTOCOLS

SLEEP = "SELECT pg_sleep(1000)"
ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r"
UNLUCKY = "SELECT 1 FROM big a, big b, big c, big d WHERE a.n + b.n + c.n + d.n < 0 LIMIT 1"


def is_quiet(yard):
    return not yard.admin.execute(
        "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() "
        "AND state = 'active' AND pid <> pg_backend_pid()"
    ).fetchall()


@pytest.mark.parametrize("options", ["", "UseDeclareFetch=1", "ANSI"])
@pytest.mark.parametrize(
    ("sql", "limit"), [(SLEEP, "max_seconds"), (ENDLESS, "max_seconds"), (UNLUCKY, "leash_seconds")]
)
def test_a_long_statement_is_stopped_on_the_server(yard, options, sql, limit):
    yard.fence.policy(**{"max_cost": 1000, "max_seconds": 20, limit: 0.3})
    cursor = yard.connect(options).cursor()
    assert "0.3 s" in refusal(cursor, sql, native=STOPPED)
    eventually(lambda: is_quiet(yard))
    assert cursor.execute("SELECT n FROM small").fetchval() == 1


def test_a_fetch_is_stopped(yard):
    yard.fence.policy(max_cost=1000, max_seconds=0.5)
    cursor = yard.connect("UseDeclareFetch=1;Fetch=2").cursor()
    cursor.execute("SELECT pg_sleep(CASE WHEN n > 5 THEN 20 ELSE 0 END)::text FROM big")
    with pytest.raises(pyodbc.ProgrammingError, match=str(STOPPED)):
        cursor.fetchall()
    eventually(lambda: is_quiet(yard))


@pytest.mark.parametrize("autocommit", [True, False])
@pytest.mark.parametrize("options", [*PROTOCOLS, "UseDeclareFetch=1"])
def test_a_stop_keeps_earlier_writes_or_fails_the_commit(yard, options, autocommit):
    yard.fence.policy(max_cost=1000, max_seconds=0.5)
    connection = yard.connect(options, autocommit)
    cursor = connection.execute("BEGIN") if autocommit else connection.cursor()
    commit = (lambda: cursor.execute("COMMIT")) if autocommit else connection.commit
    cursor.execute("INSERT INTO notes VALUES (1)")
    message = refusal(cursor, SLEEP, native=STOPPED)
    lost = options in {"Protocol=7.4-0", "Protocol=7.4-1"}
    assert ("rolled back" in message) == lost, message
    if lost:
        with pytest.raises(pyodbc.ProgrammingError, match="Not committed"):
            commit()
    else:
        commit()
    assert yard.notes() == ([] if lost else [1])
