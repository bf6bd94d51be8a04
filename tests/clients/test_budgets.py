"""Budgets and wrap-up, on both kinds of ledger."""

import json
import time
from contextvars import ContextVar
from dataclasses import replace
from datetime import UTC, datetime

import pyodbc
import pytest
import sqlalchemy
from langchain_community.utilities import SQLDatabase

from tests.clients import odbc, shop
from tests.clients.budgeted import QUERY, SPENT, WRAP_UP, leave_room, outcomes
from tests.clients.checks import CHECK_FAILED, OVER_LIMIT, refusal, refused
from tests.clients.reflection import REFLECTION
from tests.server import Error, Rule

HOUR = 3600


def test_a_runs_budget_holds_across_connections_and_processes(lite, ledger):
    lite.policy(ledger, {"per": "run", "statements": 3})
    assert outcomes(lite.connect(), 1) == [0]
    assert lite.start("print(attempt())").communicate()[0] == "True\n"
    assert outcomes(lite.connect(), 2) == [0, SPENT]
    assert refusal(lite.connect().cursor(), "DELETE FROM t", native=SPENT) == (
        "[CostFence] Refused, not run: the budget is spent. Cause: 3 of 3 statements spent in this "
        "run; it resets only with a new run. Fix: answer with what you have."
    )
    assert lite.connect(run="2").execute(QUERY).fetchval() == 1
    assert outcomes(lite.connect(agent="bob"), 1) == [0]


def test_a_periods_budget_spans_runs_and_says_when_it_resets(lite, ledger):
    lite.policy(ledger, {"per": "1h", "statements": 2})
    leave_room(HOUR)
    assert [outcomes(lite.connect(run=run), 1) for run in ("1", "", "3")] == [[0], [0], [SPENT]]
    end = datetime.fromtimestamp((time.time() // HOUR + 1) * HOUR, UTC)
    expected = f"2 of 2 statements spent in this 1h period; it resets at {end:%F %T} UTC"
    assert expected in refusal(lite.connect().cursor(), QUERY, native=SPENT)


def test_the_next_period_starts_afresh(lite, ledger):
    lite.policy(ledger, {"per": "1s", "statements": 1})
    connection = lite.connect()
    assert SPENT in outcomes(connection, 10)
    leave_room(1, seconds=1.1)
    assert outcomes(connection, 1) == [0]


def test_all_budgets_must_pass_and_one_that_fails_charges_none(lite, ledger):
    lite.policy(
        ledger, {"per": "1d", "statements": 3, "scope": "dsn"}, {"per": "run", "statements": 2}
    )
    leave_room(24 * HOUR)
    assert outcomes(lite.connect(), 4) == [0, 0, SPENT, SPENT]
    bob = lite.connect(agent="bob")
    assert outcomes(bob, 2) == [0, SPENT]
    assert "in this 1d period for all agents" in refusal(bob.cursor(), QUERY, native=SPENT)


def test_tokens_are_charged_as_delivered(lite, ledger):
    lite.policy(ledger, {"per": "run", "tokens": 150})
    connection = lite.connect()
    connection.set_attr(19001, 2)  # pyodbc has read some tokens of type information in run 1
    for _ in range(2):
        assert connection.execute(f"SELECT '{'x' * 398}' FROM t").fetchall()
    assert "200 of 150 tokens" in refusal(connection.cursor(), QUERY, native=SPENT)


def test_seconds_count_the_databases_time_not_the_callers(lite, ledger):
    lite.policy(ledger, {"per": "run", "seconds": 0.25}, max_seconds=0.3)
    connection = lite.connect()
    cursor = connection.execute(QUERY)
    time.sleep(0.3)
    cursor.fetchall()
    endless = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r"
    assert outcomes(connection, 2, endless) == [90004, SPENT]
    assert "of 0.25 seconds" in refusal(cursor, QUERY, native=SPENT)


def test_a_statement_that_needs_a_run_says_how_to_set_one(lite, ledger):
    lite.policy(ledger, {"per": "run", "statements": 1})
    connection = lite.connect(run="")
    message = refusal(connection.cursor(), QUERY, native=CHECK_FAILED)
    assert "CostFenceRun" in message
    assert "19001" in message
    assert outcomes(connection, 1, "SELECT 1") == [0]
    connection.set_attr(19001, 7)
    assert outcomes(connection, 1) == [0]
    assert outcomes(lite.connect(run="7"), 1) == [SPENT]
    connection.set_attr(19001, 0)
    assert outcomes(connection, 1) == [CHECK_FAILED]


def test_wrap_up_comes_once_and_costs_nothing(lite, ledger):
    lite.policy(ledger, {"per": "run", "statements": 4, "wrap_up": 2})
    connection = lite.connect()
    assert outcomes(connection, 2) == [0, 0]
    assert outcomes(connection, 1, "SELECT n FROM t LIMIT 3") == [0]
    assert refusal(connection.cursor(), "DELETE FROM t", native=WRAP_UP).endswith(
        " 2 statements left. Write your final query now; resend this one if it is that."
    )
    assert lite.connect().execute(QUERY).fetchval() == 1
    assert outcomes(connection, 2) == [0, SPENT]
    assert outcomes(lite.connect(run="2"), 6) == [0, 0, WRAP_UP, 0, 0, SPENT]


def test_eight_processes_racing_for_100_statements_run_100(lite, ledger):
    lite.policy(ledger, {"per": "run", "statements": 100})
    code = "print(); input(); print(sum(attempt() for _ in range(40)))"
    racers = [lite.start(code) for _ in range(8)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        print(file=racer.stdin, flush=True)
    assert sum(int(racer.stdout.read()) for racer in racers) == 100


def test_what_is_free_with_engine_none(lite, tmp_path):
    lite.policy(tmp_path / "ledger.db", {"per": "run", "statements": 1})
    connection = lite.connect()
    assert outcomes(connection, 1) == [0]

    def is_blocked(sql):
        try:
            connection.execute(sql).close()
        except pyodbc.Error as error:  # SQLite does not know every dialect
            return f"({SPENT})" in error.args[1]
        return False

    free = """BEGIN; COMMIT; SELECT 1; SET NAMES utf8mb4; SET SESSION sql_mode = 'ANSI';
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SELECT * FROM t LIMIT 5;
        SELECT TOP (3) [a].n FROM [dbo].[t] AS a; SELECT `t`.`n` FROM `main`.`t` LIMIT 3 OFFSET 0;
        SELECT "n" FROM main."t" x FETCH FIRST 5 ROWS ONLY"""
    counted = """SET @a = (SELECT max(n) FROM t); SET ROWCOUNT 0 DELETE t; SELECT n FROM t LIMIT 6;
        SELECT n FROM t LIMIT -1; SELECT n FROM t LIMIT 5 OFFSET 5; SELECT n FROM t LIMIT 1, 9;
        SELECT n FROM main.t WHERE n LIMIT 1; SELECT * FROM main.t JOIN main.t LIMIT 1;
        SELECT n FROM t ORDER BY n LIMIT 1; SELECT max(n) FROM t LIMIT 1; SELECT n FROM t;
        SELECT DISTINCT n FROM t LIMIT 1; SELECT TOP 5 PERCENT n FROM t"""
    assert [sql for sql in free.split(";") if is_blocked(sql)] == []
    assert [sql for sql in counted.split(";") if not is_blocked(sql)] == []


@pytest.fixture
def priced(box, ledger):
    """Sets the budgets of the stand-in's DSN, and returns a connection string for one run."""

    def set_budgets(*budgets):
        settings = {"max_cost": shop.LIMIT, "ledger": ledger, "budgets": budgets}
        box.write_policy(json.dumps({"defaults": settings}))
        return f"{box.guarded};CostFenceRun=1"

    return set_budgets


def test_cost_is_reserved_before_a_statement_runs(box, server, priced):
    server.add(Rule("dear", cost=0.25), Rule("slight", cost=0.1))
    connection = box.connect(priced({"per": "run", "cost": 0.3}))
    assert outcomes(connection, 1, "DELETE slight") == [0]
    message = refusal(connection.cursor(), "DELETE dear", native=SPENT)
    assert "0.1 of 0.3 in cost spent in this run, and this statement costs 0.25" in message
    assert outcomes(connection, 3, "DELETE slight") == [0, 0, SPENT]
    assert (len(server.record().ran("slight")), len(server.record().ran("dear"))) == (3, 0)


def test_a_refusal_spends_only_refusals(box, priced):
    string = priced({"per": "run", "statements": 2, "cost": 1, "refusals": 3})
    connection = box.connect(string)
    assert outcomes(connection, 2, shop.COSTLY) == [OVER_LIMIT] * 2
    assert outcomes(connection, 1, shop.CHEAP) == [0]
    assert outcomes(connection, 2, shop.COSTLY) == [OVER_LIMIT, SPENT]
    assert "3 of 3 refusals" in refusal(connection.cursor(), shop.CHEAP, native=SPENT)


def test_results_after_an_error_in_the_batch_are_charged(box, server, priced):
    server.add(
        Rule("dbo.fails", run_error=Error(8134, "Divide by zero error encountered.")),
        Rule("dbo.wordy", columns=["note nvarchar(400)"], rows=[("x" * 398,)] * 2),
    )
    statement = box.handle().connect(priced({"per": "run", "tokens": 150})).statement()
    statement.execute("DELETE dbo.some; SELECT 1 / n FROM dbo.fails; SELECT note FROM dbo.wordy")
    assert statement.call("SQLMoreResults") == odbc.ERROR
    statement.ok("SQLMoreResults")
    assert len(statement.rows()) == 2
    assert statement.call("SQLMoreResults") == odbc.NO_DATA
    assert "200 of 150 tokens" in refused(statement, statement.execute(shop.CHEAP), SPENT)


def test_a_transaction_can_end_when_the_budget_is_spent(box, server, priced):
    connection = box.connect(priced({"per": "run", "statements": 1, "tokens": 1}))
    connection.set_attr(19001, 2)
    connection.execute("BEGIN TRANSACTION")
    assert connection.execute(shop.ACCOUNTS).fetchall()
    assert outcomes(connection, 1, shop.CHEAP) == [SPENT]
    for sql in ("SET NOCOUNT ON", "SELECT 1", "COMMIT"):
        assert outcomes(connection, 1, sql) == [0]
    assert server.record().ran("^COMMIT")
    assert connection.cursor().tables().fetchall()


def test_sqlalchemy_names_the_run_at_checkout(box, priced, engine):
    priced({"per": "run", "statements": 1})
    pooled = engine(box.guarded, pool_size=1, pool_pre_ping=True)
    run = ContextVar("run", default=0)

    @sqlalchemy.event.listens_for(pooled, "checkout")
    def name_the_run(connection, *_):
        connection.set_attr(19001, run.get())

    def ask(number):
        run.set(number)
        with pooled.connect() as connection:
            return outcomes(connection.connection.dbapi_connection, 1, shop.CHEAP)[0]

    assert [ask(number) for number in (1, 2, 1, 0, 3)] == [0, 0, SPENT, CHECK_FAILED, 0]


def test_langchain_reads_20_tables_without_spending_a_statement(box, server, priced, engine):
    columns, tables, _ = REFLECTION
    names = [f"table{number}" for number in range(20)]
    server.add(
        replace(columns, rows=[(name, *row[1:]) for name in names for row in columns.rows]),
        replace(tables, rows=[(name,) for name in names]),
        Rule(r"^SELECT TOP .* FROM table", columns=["id int", "n nvarchar(9)"], rows=[(1, "seen")]),
    )
    string = priced({"per": "run", "statements": 2, "wrap_up": 1})
    assert SQLDatabase(engine(string)).get_table_info().count("1\tseen") == 20
    assert outcomes(box.connect(string), 4, shop.CHEAP) == [0, WRAP_UP, 0, SPENT]
