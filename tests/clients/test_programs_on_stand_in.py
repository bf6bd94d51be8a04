"""The same programs with and without the shim, on SQL Server's drivers and the stand-in."""

import json

import arrow_odbc
import pandas
import pytest
import sqlalchemy
from langchain_community.tools.sql_database.tool import QuerySQLDatabaseTool
from langchain_community.utilities import SQLDatabase

from tests.clients import shop
from tests.clients.checks import OVER_LIMIT
from tests.programs import run
from tests.programs.values import EVERY_SIZE, EVERY_TYPE, LONG_BYTES, LONG_SIZES, LONG_TEXT

NAMES = ["North", "Süd", "東", None]
WORK = r"^(SELECT .*FROM|INSERT|CREATE)"


@pytest.fixture
def same(box, server):
    """What a program returns. Neither that nor what the server runs may depend on the shim."""

    def observe(program, string):
        start = len(server.record().ran(WORK))
        result = program(string)
        return result, [(e.text, e.parameters) for e in server.record().ran(WORK)[start:]]

    def compare(program):
        bare = observe(program, box.bare)
        assert observe(program, box.guarded) == bare
        return bare[0]

    return compare


@pytest.mark.parametrize("fast", [False, True], ids=["executemany", "fast_executemany"])
def test_pyodbc_writes_every_type_and_long_values(request, box, server, same, fast):
    if fast:
        request.getfixturevalue("microsoft_only")
    row = [*EVERY_TYPE.values(), LONG_TEXT, LONG_BYTES]

    def program(string):
        cursor = box.connect(string, autocommit=False).cursor()
        cursor.fast_executemany = fast
        cursor.setinputsizes(EVERY_SIZE + LONG_SIZES if fast else None)
        markers = ", ".join("?" * len(row))
        cursor.executemany(f"INSERT INTO dbo.notes VALUES ({markers})", [row, [None] * len(row)])
        cursor.commit()
        return cursor.rowcount

    same(program)
    written = [event.parameters[-2:] for event in server.record().ran("^INSERT INTO dbo.notes")]
    assert written == [(LONG_TEXT, LONG_BYTES), (None, None)] * 2


def test_pyodbc_reads_the_catalog(box, same):
    def program(string):
        cursor = box.connect(string).cursor()
        calls = (cursor.columns, cursor.tables, cursor.primaryKeys, cursor.statistics)
        return [[tuple(row) for row in call("orders")] for call in calls]

    assert same(program) == [[("shop", "dbo", "orders")]] * 4


def test_sqlalchemy_reflects_columns(same, engine):
    def program(string):
        metadata = sqlalchemy.MetaData()
        metadata.reflect(engine(string))
        return [(c.name, str(c.type), c.nullable) for c in metadata.tables["accounts"].columns]

    assert same(program) == [("id", "INTEGER", False), ("name", "NVARCHAR(50)", True)]


def test_the_documented_sqlalchemy_url(box, server, microsoft_only):
    address = f"agent:password@{server.host}:{server.port}/shop"
    database = sqlalchemy.create_engine(f"mssql+pyodbc://{address}?driver={box.twin}&Encrypt=no")
    box.cleanup.callback(database.dispose)
    with database.connect() as connection:
        assert connection.exec_driver_sql(shop.CHEAP).scalar_one() == 7
        with pytest.raises(sqlalchemy.exc.ProgrammingError, match="Refused, not run"):
            connection.exec_driver_sql(shop.COSTLY)


def test_pandas_reads(box, same, engine, repeated_refusal):
    def program(string):
        frame = pandas.read_sql_query(shop.ACCOUNTS, engine(string))
        return frame.to_json(), list(frame.dtypes)

    assert list(json.loads(same(program)[0])["name"].values()) == NAMES
    with pytest.raises(pandas.errors.DatabaseError) as caught:
        pandas.read_sql_query(shop.COSTLY, engine(box.guarded))
    assert repeated_refusal in str(caught.value)


def test_pandas_writes(box, server, same, engine):
    if not box.driver.is_microsoft:
        pytest.skip("FreeTDS fails this commit on the stand-in, with or without CostFence")
    frame = pandas.DataFrame({"id": [1, 2, 3, 4], "name": NAMES})
    same(lambda string: frame.to_sql("copied", engine(string, fast_executemany=True), index=False))
    assert len(server.record().ran("^CREATE TABLE copied")) == 2
    assert server.record().ran("^INSERT INTO copied")


def test_langchain(box, server, same, engine, repeated_refusal):
    def program(string):
        database = SQLDatabase(engine(string))
        return QuerySQLDatabaseTool(db=database).invoke(shop.ACCOUNTS), database.get_table_info()

    rows, schema = same(program)
    assert rows == str(list(enumerate(NAMES, 1)))
    assert "name NVARCHAR(50)" in schema
    tool = QuerySQLDatabaseTool(db=SQLDatabase(engine(box.guarded)))
    assert repeated_refusal in tool.invoke(shop.COSTLY)
    assert tool.invoke(shop.CHEAP) == "[(7,)]"
    assert not server.record().ran("dbo.orders a")


def test_arrow_odbc(box, server, same, whole_refusal, repeated_refusal):
    def program(string):
        accounts = run.arrow_read(string, shop.ACCOUNTS)
        run.arrow_insert(string, "copied", accounts)
        return accounts

    assert same(program)["name"].to_pylist() == NAMES
    assert len(server.record().ran("^INSERT INTO copied")) == 2 * len(NAMES)
    with pytest.raises(arrow_odbc.Error) as caught:
        run.arrow_read(box.guarded, shop.COSTLY)
    # Its ANSI login counts as pyodbc's only where unixODBC widens it for the driver.
    assert (repeated_refusal if box.driver.is_microsoft else whole_refusal) in str(caught.value)


def test_node(box, same, whole_refusal):
    # node's odbc describes every parameter, which FreeTDS 1.3 cannot do.
    lookup = (shop.BY_ID, [7]) if box.driver.is_microsoft else (shop.CHEAP, [])
    _, found = same(lambda string: run.node(string, (shop.ACCOUNTS, []), lookup))
    assert found["rows"] == [{"id": 7}]
    refused, after = run.node(box.guarded, (shop.COSTLY, []), lookup)
    assert refused == {"errors": [{"state": "42000", "code": OVER_LIMIT, "message": whole_refusal}]}
    assert after == found


@pytest.mark.parametrize("flags", [[], ["-e"]], ids=["prepared", "direct"])
def test_isql_prints_the_same(same, flags):
    rows = same(lambda string: run.isql(string, [shop.FIRST_FOUR], *flags))
    assert rows.split() == ["1", "2", "3", "4"]


def test_the_mcp_example(box, server, whole_refusal):
    refused, allowed = run.mcp_query(box.guarded, shop.COSTLY, shop.CHEAP)
    assert refused[0]
    assert whole_refusal in refused[1]
    assert allowed == (False, '{"columns": ["id"], "rows": [[7]], "more_rows": false}')
    assert not server.record().ran("dbo.orders a")
