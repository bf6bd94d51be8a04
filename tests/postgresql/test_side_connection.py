"""Nothing that is priced can write, start a second statement or stay behind."""

import pyodbc
import pytest

from tests.clients.checks import CHECK_FAILED, UNPRICED, eventually, refusal
from tests.postgresql.yard import CROSS_JOIN, HEAVY, OPTIONS

WRITE = "; COMMIT; BEGIN READ WRITE; INSERT INTO notes VALUES (nextval($$runs$$)); COMMIT; --"


def mislabel(yard, body):
    """Makes planned(), which the planner calls because it claims to be immutable."""
    yard.admin.execute(
        f"CREATE FUNCTION act() RETURNS int LANGUAGE plpgsql AS $$BEGIN {body}; RETURN 1; END$$;"
        "CREATE FUNCTION planned() RETURNS int IMMUTABLE LANGUAGE plpgsql "
        "AS $$BEGIN RETURN act(); END$$"
    )


@pytest.mark.parametrize("options", OPTIONS)
def test_sql_in_a_value_stays_a_value(yard, options):
    cursor = yard.connect(options).cursor()
    for opening in ["'", "\\'", "$$", "*/", "\n", "?", "}"]:
        value = opening + WRITE
        assert cursor.execute("SELECT ?::text FROM small", value).fetchval() == value
        refusal(cursor, f"{HEAVY} AND a.n::text <> ?", value)
    refusal(cursor, "SELECT e'\\'' , ' ? ', ? FROM small", WRITE, native=UNPRICED)
    assert (yard.runs(), yard.notes()) == (0, [])


def test_no_second_statement_starts_where_the_lexer_is_wrong(yard):
    # A function changes where strings end, so that what the lexer takes for a comment is SQL.
    mislabel(yard, "SET standard_conforming_strings = off")
    sql = f"{CROSS_JOIN} WHERE '' <> '\\' /* ' {WRITE} */"
    cursor = yard.connect().execute("CREATE TEMP TABLE mine ()").execute("SELECT act()")
    with pytest.raises(pyodbc.Error, match="42601"):
        cursor.execute(sql)
    assert (yard.runs(), yard.notes()) == (0, [])
    yard.admin.execute("SELECT act()").execute(sql)
    assert yard.notes() == [1]


def test_a_backslash_has_no_price_where_strings_do_not_conform(yard):
    cursor = yard.connect().execute("SET standard_conforming_strings = off")
    refusal(cursor, f"SELECT '\\'' {WRITE}'", native=UNPRICED)
    assert (yard.runs(), yard.notes()) == (0, [])


@pytest.mark.parametrize("set_up", ["SELECT 1", "CREATE TEMP TABLE mine ()"])
def test_planning_cannot_write(yard, set_up):
    mislabel(yard, "INSERT INTO notes VALUES (nextval('runs'))")
    cursor = yard.connect().execute(set_up)
    refusal(cursor, "SELECT planned()", native=UNPRICED)
    assert (yard.runs(), yard.notes()) == (0, [])


def test_planning_leaves_no_setting_or_lock(yard):
    mislabel(yard, "PERFORM pg_advisory_lock(1), set_config('search_path', 'costly', false)")
    cursor = yard.connect().cursor()
    refusal(cursor, f"{CROSS_JOIN} WHERE planned() = 1")
    assert cursor.execute("SELECT n FROM small").fetchval() == 1
    assert yard.admin.execute("SELECT pg_try_advisory_lock(1)::int").fetchval() == 1
    assert {side.state for side in yard.side_connections()} == {"idle"}


def test_a_killed_side_connection_lets_nothing_through(yard):
    cursor = yard.connect().cursor()
    cursor.execute("SELECT n FROM small")
    (side,) = yard.side_connections()
    yard.admin.execute("SELECT pg_terminate_backend(?)", side.pid)
    eventually(lambda: not yard.side_connections())
    with pytest.raises(pyodbc.ProgrammingError, match=r"9000[13]"):
        cursor.execute(HEAVY)
    refusal(cursor, HEAVY)
    assert yard.runs() == 0


def test_without_a_side_connection_the_check_fails(yard):
    cursor = yard.connect(user="yard_agent").cursor()
    yard.admin.execute(f"REVOKE CONNECT ON DATABASE {yard.name} FROM PUBLIC")
    refusal(cursor, "SELECT n FROM public.small", native=CHECK_FAILED)
