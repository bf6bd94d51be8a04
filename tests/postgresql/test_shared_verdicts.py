"""A cheap value must not open the way for a costly one, and values that cannot matter are free."""

import pyodbc
import pytest

from tests.clients.checks import eventually, refusal

MILLION = "SELECT n, n FROM generate_series(1, 1000000) n"


def pricings(yard):
    """Differs after each further statement on the side connection."""
    return yard.admin.execute(
        "SELECT max(query_start)::text FROM pg_stat_activity WHERE datname = current_database() "
        "AND pid <> pg_backend_pid() AND query LIKE '%pg_advisory_unlock_all%'"
    ).fetchval()


def is_priced(yard, cursor, sql, value):
    before = pricings(yard)
    cursor.execute(sql, value)
    return pricings(yard) != before


@pytest.mark.parametrize(
    ("sql", "shared"),
    [
        ("INSERT INTO small VALUES (?)", True),
        ("INSERT INTO small VALUES (?), (0)", True),
        ("INSERT INTO notes VALUES (?, 'x') ON CONFLICT (id) DO UPDATE SET note = 'y'", True),
        ("SELECT note FROM notes WHERE id = ?", True),
        ("SELECT n FROM small WHERE n = ?", False),
    ],
)
def test_which_statements_share_a_verdict(yard, sql, shared):
    cursor, numbers = yard.connect().cursor(), iter(range(10**6))
    by_key = "DELETE FROM notes WHERE id = ?"  # shared once the catalog has answered
    eventually(lambda: not is_priced(yard, cursor, by_key, next(numbers)))
    assert [is_priced(yard, cursor, sql, n) for n in (1, 2, 3)] == [True, not shared, not shared]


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
