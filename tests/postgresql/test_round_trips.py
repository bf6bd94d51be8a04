"""How often the server is asked, and that a cheap value never opens the way for a costly one."""

from dataclasses import replace

import pyodbc
import pytest

from tests.clients.checks import eventually, refusal
from tests.postgresql.relay import Relay
from tests.postgresql.yard import CROSS_JOIN

MILLION = "SELECT n, n FROM generate_series(1, 1000000) n"


class Counted:
    """A bare and a guarded connection behind one relay."""

    def __init__(self, yard, autocommit=True):
        fence = yard.fence
        self.relay = fence.cleanup.enter_context(Relay(yard.postgres.port))
        keys = replace(yard.postgres, port=self.relay.port).address(yard.name)
        self.bare = fence.connect(fence.bare(keys), autocommit).cursor()
        self.guarded = fence.connect(fence.guarded(keys), autocommit).cursor()
        # Once this is shared, the side connection is open and the catalog has answered.
        numbers = iter(range(10**6))
        eventually(lambda: self.added("SELECT id FROM notes WHERE id = ?", next(numbers)) == 0)

    def trips(self, action, *arguments):
        before = self.relay.round_trips()
        action(*arguments)
        return self.relay.round_trips() - before

    def added(self, *statement):
        return self.trips(self.guarded.execute, *statement) - self.trips(
            self.bare.execute, *statement
        )


@pytest.mark.parametrize("autocommit", [True, False])
def test_one_round_trip_for_a_new_statement_and_none_for_a_known_one(yard, autocommit):
    counted = Counted(yard, autocommit)
    assert [counted.added("SELECT n FROM small") for _ in range(2)] == [1, 0]


def test_one_round_trip_for_a_refusal_once_the_table_is_known(yard):
    counted = Counted(yard)
    numbers = iter(range(10**6))

    def refuse(number):
        return counted.trips(refusal, counted.guarded, f"{CROSS_JOIN} WHERE a.n <> {number}")

    eventually(lambda: refuse(next(numbers)) == 1)
    assert [refuse(-1), refuse(-1)] == [1, 0]


@pytest.mark.parametrize(
    ("sql", "shared"),
    [
        ("INSERT INTO small VALUES (?)", True),
        ("INSERT INTO small VALUES (?), (0)", True),
        ("INSERT INTO notes VALUES (?, 'x') ON CONFLICT (id) DO UPDATE SET note = 'y'", True),
        ("INSERT INTO small VALUES (abs(CAST(? AS numeric(9))))", True),
        ("INSERT INTO notes VALUES (?, md5(random()::text)) ON CONFLICT DO NOTHING", True),
        ("INSERT INTO notes VALUES (1, '') ON CONFLICT (id) DO UPDATE SET note = chr(?)", True),
        ("INSERT INTO small VALUES (0), (CASE WHEN ? = 1 THEN random() END)", False),
        ("INSERT INTO small VALUES (0) RETURNING sqrt(n) + ?", False),
        ("UPDATE notes SET note = CAST(to_timestamp(?) AS TIMESTAMP(3)) WHERE id = 5", True),
        ("UPDATE notes SET note = CASE WHEN (id > ?) THEN (note) END WHERE id = 5", True),
        ("UPDATE notes SET note = pg_catalog.concat(upper(note), ?::char(9)) WHERE id = 5", True),
        ("UPDATE small SET n = n + ? WHERE n = 7", False),
        ("UPDATE notes SET note = upper(note) WHERE id = ?", True),
        ("SELECT note FROM notes WHERE id = ?", True),
        ("SELECT n FROM small WHERE n = ?", False),
    ],
)
def test_which_statements_share_a_verdict(yard, sql, shared):
    counted = Counted(yard)
    assert [counted.added(sql, n) for n in (1, 2, 3)] == ([1, 0, 0] if shared else [1, 1, 1])


@pytest.mark.parametrize("column", ["id", "note"])
def test_values_that_make_rows(yard, column):
    yard.admin.execute("CREATE TABLE loose (id int, note varchar(9))")
    sql = f"INSERT INTO loose ({column}) VALUES (generate_series(1, ?))"
    cursor = yard.connect().execute(sql, 1)
    refusal(cursor, sql, 10**6)
    cursor.fast_executemany = True
    with pytest.raises(pyodbc.Error, match="90001"):
        cursor.executemany(sql, [(1,), (10**6,)])
    assert yard.admin.execute("SELECT count(*) FROM loose").fetchval() == 1


@pytest.mark.parametrize(
    ("sql", "cheap"),
    [
        ("INSERT INTO small VALUES (generate_series(1, 1000000) + nullif(?, 0))", 0),
        ("INSERT INTO small VALUES (nullif(?, 0) + generate_series(1, 1000000))", 0),
        ("INSERT INTO small VALUES (int4pl(generate_series(1, 1000000), ?))", None),
        ("INSERT INTO small VALUES (costly(?))", None),
        ("INSERT INTO small VALUES (costly(nullif(?, 0)))", 0),
        ("INSERT INTO small VALUES (pick(?))", 0),
        (
            "INSERT INTO flags VALUES (nullif(ARRAY[?::int], '{0}') "
            "<@ ARRAY[1, generate_series(1, 200000)])",
            0,
        ),
        ("UPDATE notes SET note = CASE WHEN ? = 1 THEN costly(id) END WHERE id = 5", 0),
    ],
)
def test_a_value_that_takes_a_call_out_of_the_plan(yard, sql, cheap):
    yard.admin.execute(
        "CREATE FUNCTION costly(int) RETURNS int STRICT COST 1e9 LANGUAGE plpgsql "
        "AS 'BEGIN RETURN 1; END';"
        "CREATE FUNCTION pick(int) RETURNS int LANGUAGE sql "
        "AS 'SELECT CASE WHEN $1 = 1 THEN costly(1) END';"
        "CREATE TABLE flags (raised bool)"
    )
    cursor = Counted(yard).guarded
    cursor.setinputsizes([(pyodbc.SQL_INTEGER, 0, 0)])  # or None would have a type of its own
    cursor.execute(sql, cheap)
    refusal(cursor, sql, 1)
    cursor.fast_executemany = True
    with pytest.raises(pyodbc.Error, match="90001"):
        cursor.executemany(sql, [(cheap,), (1,)])


@pytest.mark.parametrize(
    ("name", "definition"),
    [
        ("api.keyed", "VIEW api.keyed AS TABLE keyed UNION ALL TABLE heap"),
        ('"Keyed"', 'VIEW "Keyed" AS TABLE keyed UNION ALL TABLE heap'),
        ("keyed", "VIEW postgres.keyed AS TABLE keyed UNION ALL TABLE heap"),  # on the path
        (
            "api.keyed",
            "TABLE api.keyed (part int, id int) PARTITION BY LIST (part);"
            "ALTER TABLE api.keyed ATTACH PARTITION keyed FOR VALUES IN (1);"
            "ALTER TABLE api.keyed ATTACH PARTITION heap FOR VALUES IN (2)",
        ),
    ],
)
def test_a_key_does_not_cover_something_else_of_the_tables_name(yard, name, definition):
    yard.admin.execute(
        "CREATE TABLE keyed (part int CHECK (part = 1), id int UNIQUE);"
        "CREATE TABLE heap (part int CHECK (part = 2), id int);"
        "INSERT INTO keyed SELECT 1, generate_series(1, 5000);"
        "INSERT INTO heap SELECT 2, generate_series(1, 200000); ANALYZE keyed, heap;"
        f"CREATE SCHEMA api; CREATE SCHEMA postgres; CREATE {definition}"
    )
    cursor, sql = yard.connect().cursor(), f"SELECT * FROM {name} WHERE part = ? AND id = ?"
    refusal(cursor, "SELECT * FROM public.keyed a, public.keyed b")  # which waits for the catalog
    for value in range(50):
        cursor.execute(sql, 1, value)
    refusal(cursor, sql, 2, 7)


def test_an_array_of_key_updates_costs_one_set_despite_nulls_and_a_view_elsewhere(yard):
    yard.admin.execute(
        "INSERT INTO notes SELECT generate_series(1, 5000); ANALYZE notes;"
        "CREATE SCHEMA api; CREATE VIEW api.notes AS TABLE notes"
    )
    cursor = yard.connect().cursor()
    cursor.fast_executemany = True
    cursor.setinputsizes([(pyodbc.SQL_VARCHAR, 9, 0)] * 2 + [(pyodbc.SQL_INTEGER, 0, 0)])
    sql = "UPDATE public.notes SET note = concat(lower(?), ?::text) WHERE id = ?"
    cursor.executemany(sql, [("A", None, n) for n in range(1, 2001)])
    assert yard.admin.execute("SELECT count(*) FROM notes WHERE note = 'a'").fetchval() == 2000


@pytest.mark.parametrize("how", ["ALSO", "INSTEAD"])
def test_a_rule_behind_an_insert(yard, how):
    yard.admin.execute(
        f"CREATE RULE more AS ON INSERT TO small DO {how} "
        f"INSERT INTO notes {MILLION} WHERE new.n > 5"
    )
    cursor = yard.connect().execute("INSERT INTO small VALUES (?)", 1)
    refusal(cursor, "INSERT INTO small VALUES (?)", 6)
    assert yard.notes() == []


def test_a_key_does_not_cover_the_tables_that_inherit(yard):
    yard.admin.execute(
        "INSERT INTO notes SELECT -n, n FROM generate_series(1, 5000) n; ANALYZE notes;"
        "CREATE TABLE old_notes (CHECK (id > 0)) INHERITS (notes);"
        "INSERT INTO old_notes SELECT n, n FROM generate_series(1, 200000) n; ANALYZE old_notes"
    )
    cursor, sql = yard.connect().cursor(), "SELECT note FROM notes WHERE id = ?"
    # A refusal waits for the catalog, so the table's keys are known from here on.
    refusal(cursor, "SELECT * FROM ONLY notes a, ONLY notes b, ONLY notes c")
    for value in range(-50, 0):
        cursor.execute(sql, value)
    refusal(cursor, sql, 7)
