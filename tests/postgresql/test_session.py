"""A statement is priced as its own session would understand it, at costs that it cannot change."""

import pyodbc
import pytest

from tests.clients.checks import UNPRICED, refusal
from tests.postgresql.yard import CROSS_JOIN

COSTS = ["seq_page", "random_page", "cpu_tuple", "cpu_index_tuple", "cpu_operator"]
ZERO_COSTS = [f"SET {name}_cost = 0" for name in COSTS]
SMALL = "SELECT * FROM small"


@pytest.mark.parametrize("autocommit", [True, False])
@pytest.mark.parametrize(
    "steps",
    [
        ["SET search_path = costly"],
        ["SELECT set_config('search_' || 'path', 'costly', false)"],
        ["BEGIN", "SET LOCAL SCHEMA 'costly'"],
        ["SET ROLE yard_agent"],
        [f"CREATE TEMP VIEW small AS {CROSS_JOIN}"],
        ["SET search_path = 'pg_temp'", f"CREATE VIEW small AS {CROSS_JOIN}", "RESET ALL", "END"],
        ["BEGIN", "DROP TABLE small", f"CREATE VIEW small AS {CROSS_JOIN}"],
    ],
    ids=lambda steps: " ".join(steps)[:40],
)
def test_a_name_means_what_it_means_to_the_caller(yard, steps, autocommit):
    cursor = yard.connect(autocommit=autocommit).cursor()
    assert cursor.execute(SMALL).fetchval() == 1
    for step in steps:
        cursor.execute(step)
    refusal(cursor, SMALL)


def test_what_a_transaction_set_up_ends_with_it(yard):
    cursor = yard.connect().execute("SET search_path = costly")
    for step in ["SET LOCAL search_path = public", "CREATE TEMP TABLE small () ON COMMIT DROP"]:
        for end in ["COMMIT", "ROLLBACK"]:
            cursor.execute("BEGIN").execute(step).execute(SMALL)
            refusal(cursor, f"{end}; {SMALL}", native=UNPRICED)
            refusal(cursor.execute(end), SMALL)


def test_a_setting_that_changes_a_filter_is_honoured(yard):
    cursor = yard.connect().cursor()
    sql = f"{CROSS_JOIN} WHERE (a.n + b.n = NULL) = false"
    assert cursor.execute(sql).fetchval() == 0
    refusal(cursor, f"SET transform_null_equals = on; {sql}")
    refusal(cursor.execute("SET transform_null_equals = on"), sql)


@pytest.mark.parametrize("way", ["SET app.n = {}", "SELECT set_config('app.n', '{}', false)"])
def test_an_applications_own_settings_are_honoured(yard, way):
    cursor = yard.connect().cursor()
    sql = f"{CROSS_JOIN} WHERE a.n <= current_setting('app.n')::int"
    assert cursor.execute(way.format(1)).execute(sql).fetchval() == 1000
    refusal(cursor.execute(way.format(1000)), sql)


@pytest.mark.parametrize("set_up", ["SELECT 1", "CREATE TEMP TABLE mine ()"])
def test_planner_costs_cannot_be_zeroed(yard, set_up):
    for setting in ZERO_COSTS:
        yard.admin.execute(f"ALTER ROLE yard_agent IN DATABASE {yard.name} {setting}")
    for user in ["yard_agent", "postgres"]:
        cursor = yard.connect(user=user).execute(set_up)
        refusal(cursor.execute("; ".join(ZERO_COSTS)), CROSS_JOIN)
        assert cursor.execute("SHOW cpu_tuple_cost").fetchval() == "0"


def test_a_plan_kept_from_zeroed_costs_is_not_believed(yard):
    cursor = yard.connect().execute("PREPARE p AS SELECT n::int FROM small")
    for step in [*ZERO_COSTS, "SET search_path = costly", "EXPLAIN EXECUTE p"]:
        cursor.execute(step)
    refusal(cursor, "EXECUTE p")


@pytest.mark.parametrize("undo", ["RESET ALL", "DISCARD ALL", "SET plan_cache_mode = auto"])
def test_prepared_statements_keep_to_custom_plans(yard, undo):
    cursor = yard.connect().execute(undo)
    assert cursor.execute("SELECT current_setting('plan_cache_mode')").fetchval() == (
        "force_custom_plan"
    )


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("{defaults: {max_cost: 50}, dsns: {test: {max_seconds: 9}}}", "SQL Server's units"),
        ("dsns: {test: {max_cost: 50, engine: sqlserver}}", "does not fit 'PostgreSQL'"),
        (
            "dsns: {test: {max_cost: 50, ledger: l.db, budgets: [{per: 1d, cost: 1 TB}]}}",
            "suits only BigQuery",
        ),
    ],
)
def test_a_policy_for_another_engine_fails_the_connect(yard, policy, message):
    yard.fence.policy_file.write_text(policy)
    with pytest.raises(pyodbc.Error, match=message):
        yard.connect()
