"""The same programs with and without the shim, on a real PostgreSQL."""

import itertools
import json
from contextlib import closing

import arrow_odbc
import pandas
import pyodbc
import pytest

from tests.clients.checks import OVER_LIMIT, refusal
from tests.clients.drivers import debian_library
from tests.programs import run
from tests.programs.values import EVERY_SIZE, EVERY_TYPE, LONG_BYTES, LONG_TEXT

pytestmark = pytest.mark.filterwarnings("ignore:pandas only supports SQLAlchemy")

SEED = """
CREATE TABLE orders AS
  SELECT n AS id, ('Süd ' || n)::varchar(20) AS name, (n / 4.0)::numeric(10,2) AS amount,
         DATE '2024-01-01' + n % 700 AS placed
  FROM generate_series(1, 100000) n;
ALTER TABLE orders ADD PRIMARY KEY (id);
CREATE INDEX ON orders (placed);
ANALYZE orders
"""
FIRST_FOUR = "SELECT * FROM orders WHERE id <= 4 ORDER BY id"
UP_TO = "SELECT * FROM orders WHERE id <= ? ORDER BY id"
NAMES = [f"Süd {n}" for n in range(1, 5)]
MISTAKE = "SELECT idd FROM orders"
serial = itertools.count()


@pytest.fixture(scope="module")
def keys(postgres):
    driver = f"Driver={debian_library('psqlodbcw.so')}"
    for database, sql in [("postgres", "CREATE DATABASE programs"), ("programs", SEED)]:
        string = f"{driver};{postgres.address(database)}"
        with closing(pyodbc.connect(string, autocommit=True)) as connection:
            connection.execute(sql)
    return f"{postgres.address('programs')};BoolsAsChar=0"


@pytest.fixture
def guarded(fence, keys):
    return fence.guarded(keys)


@pytest.fixture
def same(fence, keys, guarded):
    """What a program returns, which must not depend on the shim."""

    def compare(program):
        bare = program(fence.bare(keys))
        assert program(guarded) == bare
        return bare

    return compare


@pytest.fixture
def costly():
    """A text that this process has not been refused before."""
    return f"SELECT count(*) AS n{next(serial)} FROM orders WHERE EXTRACT(year FROM placed) = 2024"


@pytest.fixture
def whole_refusal(fence, guarded, costly):
    text = refusal(fence.connect(guarded).cursor(), costly)
    assert "Cause:" in text
    assert "Fix:" in text
    return text


@pytest.fixture
def repeated_refusal(fence, guarded, costly, whole_refusal):
    """What this process is told from then on."""
    return refusal(fence.connect(guarded).cursor(), costly)


@pytest.fixture
def new_table(fence, keys):
    def create(*types):
        name = f"t{next(serial)}"
        columns = ", ".join(f"c{i} {kind}" for i, kind in enumerate(types))
        fence.connect(fence.bare(keys)).execute(f"CREATE TABLE {name} ({columns})")
        return name

    return create


@pytest.mark.parametrize("autocommit", [True, False])
@pytest.mark.parametrize("way", ["execute", "executemany", "fast_executemany"])
def test_pyodbc_writes_every_type(fence, same, new_table, way, autocommit, monkeypatch):
    monkeypatch.setattr(pyodbc, "native_uuid", True)
    rows = [tuple(EVERY_TYPE.values()), (None,) * len(EVERY_TYPE)] * 2

    def program(string):
        table = new_table(*EVERY_TYPE)
        insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(EVERY_TYPE))})"
        cursor = fence.connect(string, autocommit).cursor()
        cursor.fast_executemany = way == "fast_executemany"
        cursor.setinputsizes(EVERY_SIZE if cursor.fast_executemany else None)
        if way == "execute":
            for row in rows:
                cursor.execute(insert, row)
        else:
            cursor.executemany(insert, rows)
        count = cursor.rowcount
        cursor.commit()
        cursor.execute(f"SELECT * FROM {table}")
        return [tuple(row) for row in cursor], cursor.description, count

    assert same(program)[0] == rows


def test_pyodbc_searches_by_every_type(fence, same, new_table):
    table = new_table(*EVERY_TYPE)

    def program(string):
        cursor = fence.connect(string, autocommit=False).cursor()
        markers = ", ".join("?" * len(EVERY_TYPE))
        cursor.execute(f"INSERT INTO {table} VALUES ({markers})", *EVERY_TYPE.values())
        counts = [
            cursor.execute(f"SELECT count(*) FROM {table} WHERE c{i} = ?", value).fetchval()
            for i, value in enumerate(EVERY_TYPE.values())
        ]
        cursor.rollback()
        return counts

    assert same(program) == [1] * len(EVERY_TYPE)


@pytest.mark.parametrize(
    ("sql", "values"),
    [
        *(("SELECT ? FROM orders WHERE id = 1", [value]) for value in [*EVERY_TYPE.values(), None]),
        ("SELECT id FROM orders WHERE id = ? + ?", [1, 2]),
        ("SELECT id FROM orders WHERE id = 3 AND amount < ? * id", [1.5]),
        ("SELECT id FROM orders WHERE id = 3 AND id > ?", [2.5]),
        ("SELECT id FROM orders WHERE id = 3 AND placed > ?", [EVERY_TYPE["timestamp"]]),
        ("SELECT placed + ? FROM orders WHERE id = 3", [7]),
        ("SELECT id FROM orders WHERE id = ?", [2**40]),
        ("SELECT id FROM orders WHERE id = 3 AND (? IS NULL OR name = ?)", [None, None]),
        ("SELECT substr(name, ?, ?), round(amount, ?) FROM orders WHERE id = 3", [1, 2, 1]),
        ("SELECT id FROM orders ORDER BY id LIMIT ? OFFSET ?", [2, 1]),
        ("SELECT {fn UCASE(name)} FROM orders WHERE id = ? AND placed > {d '2020-01-01'}", [3]),
        (MISTAKE, []),
    ],
)
def test_pyodbc_gets_the_same_rows_or_error(fence, same, sql, values):
    def program(string):
        connection = fence.connect(string)
        try:
            return [tuple(row) for row in connection.execute(sql, *values)]
        except pyodbc.Error as error:
            return type(error), error.args[0], error.args[1].splitlines()[0]

    same(program)


@pytest.mark.parametrize("fast", [False, True], ids=["executemany", "fast_executemany"])
def test_pyodbc_long_values(fence, same, new_table, fast):
    rows = [(1, LONG_TEXT, LONG_BYTES), (2, "short", b"short")]
    # Bound whole: psqlODBC crashes on an array of values sent in pieces, even without the shim.
    sizes = [None, (pyodbc.SQL_WVARCHAR, len(LONG_TEXT), 0), (pyodbc.SQL_VARBINARY, 300_000, 0)]

    def program(string):
        table = new_table("int", "text", "bytea")
        cursor = fence.connect(string).cursor()
        cursor.fast_executemany = fast
        cursor.setinputsizes(sizes if fast else None)
        cursor.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", rows)
        return [tuple(row) for row in cursor.execute(f"SELECT * FROM {table} ORDER BY 1")]

    assert same(program) == rows


def test_pyodbc_reads_the_catalog(fence, same):
    def program(string):
        cursor = fence.connect(string).cursor()
        calls = (cursor.columns, cursor.tables, cursor.primaryKeys, cursor.statistics)
        return [[tuple(row) for row in call("orders")] for call in calls]

    assert [column[3] for column in same(program)[0]] == ["id", "name", "amount", "placed"]


def test_pandas(fence, same, guarded, costly, repeated_refusal):
    def program(string):
        frame = pandas.read_sql(UP_TO, fence.connect(string), params=[4])
        return frame.to_dict("list"), list(frame.dtypes)

    assert same(program)[0]["name"] == NAMES
    with pytest.raises(pyodbc.ProgrammingError) as caught:
        pandas.read_sql(costly, fence.connect(guarded))
    assert repeated_refusal in str(caught.value)


def test_arrow_odbc(same, guarded, new_table, costly, whole_refusal):
    def program(string):
        orders = run.arrow_read(string, UP_TO, "4")
        table = new_table("int", "varchar(20)", "numeric(10,2)", "date")
        run.arrow_insert(string, table, orders.rename_columns(["c0", "c1", "c2", "c3"]))
        return orders, run.arrow_read(string, f"SELECT * FROM {table} ORDER BY 1")

    orders, copied = same(program)
    assert orders["name"].to_pylist() == NAMES
    assert copied.columns == orders.columns
    with pytest.raises(arrow_odbc.Error) as caught:
        run.arrow_read(guarded, costly)
    assert whole_refusal in str(caught.value)


def test_node(same, guarded, new_table, costly, whole_refusal):
    def program(string):
        table = new_table("bigint", "float8", "boolean", "varchar(50)", "date")
        return run.node(
            string,
            (UP_TO, [4]),
            (f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?)", [7, 1.5, True, "it's; 東 🙂", None]),
            (f"SELECT * FROM {table} WHERE c3 = 'it''s; 東 🙂'", []),
        )

    orders, inserted, found = same(program)
    assert [row["name"] for row in orders["rows"]] == NAMES
    assert inserted["count"] == 1
    assert [row["c3"] for row in found["rows"]] == ["it's; 東 🙂"]
    refused, after = run.node(guarded, (costly, []), (UP_TO, [4]))
    assert refused == {"errors": [{"state": "42000", "code": OVER_LIMIT, "message": whole_refusal}]}
    assert after == orders


def test_an_ansi_client_keeps_its_types_when_priced_on_its_own_connection(same):
    temporary = ("CREATE TEMP TABLE notes (name varchar(9))", [])
    _, notes = same(lambda string: run.node(string, temporary, ("SELECT * FROM notes", [])))
    assert [column["dataTypeName"] for column in notes["columns"]] == ["SQL_VARCHAR"]


@pytest.mark.parametrize("flags", [[], ["-e"]], ids=["prepared", "direct"])
def test_isql(same, guarded, costly, whole_refusal, flags):
    rows = same(lambda string: run.isql(string, [FIRST_FOUR], *flags))
    assert [line.split(",")[1] for line in rows.splitlines()] == NAMES
    assert run.isql(guarded, [costly, FIRST_FOUR], *flags).endswith(f"{whole_refusal}\n{rows}")


def test_the_mcp_example(fence, keys, guarded, costly, whole_refusal):
    write = "UPDATE orders SET name = 'lost' WHERE id = 1"
    statements = [write, FIRST_FOUR, "SELECT id FROM orders WHERE id <= 101"]
    *bare, counted = run.mcp_query(fence.bare(keys), *statements, costly)
    refused, *replies = run.mcp_query(guarded, costly, *statements)
    assert replies == bare
    assert [failed for failed, _ in (*replies, counted, refused)] == [1, 0, 0, 0, 1]
    assert whole_refusal in refused[1]
    four, many = (json.loads(text) for _, text in replies[1:])
    assert four["columns"] == ["id", "name", "amount", "placed"]
    assert (four["rows"][0], four["more_rows"]) == ([1, "Süd 1", "0.25", "2024-01-02"], False)
    assert (len(many["rows"]), many["more_rows"]) == (100, True)
