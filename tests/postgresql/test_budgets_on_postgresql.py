"""Budgets with a real optimizer's costs."""

from tests.clients.budgeted import SPENT, outcomes


def test_real_costs_add_up_and_what_is_free_stays_free(yard, fence, ledger):
    write = "INSERT INTO notes SELECT nextval('runs') FROM big WHERE n = 1"
    plan = yard.admin.execute(f"EXPLAIN {write}").fetchval()
    cost = float(plan.partition("..")[2].split()[0])
    fence.policy(max_cost=1000, ledger=ledger, budgets=[{"per": "run", "cost": 2.5 * cost}])
    connection = yard.connect("CostFenceRun=1")
    connection.execute("BEGIN")
    assert outcomes(connection, 3, write) == [0, 0, SPENT]
    for sql in (
        "SET work_mem = '8MB'",
        "SELECT 1",
        "SELECT table_name FROM information_schema.tables",
        "SELECT big.n FROM public.big LIMIT 3",
        "COMMIT",
    ):
        assert outcomes(connection, 1, sql) == [0], sql
    assert (yard.runs(), yard.notes()) == (2, [1, 2])
