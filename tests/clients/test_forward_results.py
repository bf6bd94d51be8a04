"""Results, diagnostics and metadata are the same with the shim and without."""

from ctypes import c_int, c_short, c_ssize_t, c_ushort, create_string_buffer
from datetime import date, datetime, time
from uuid import UUID

import pytest

from tests.clients import odbc, shop
from tests.clients.odbc import ERROR, NO_DATA, NTS, SUCCESS_WITH_INFO
from tests.server import Error, Rule


@pytest.mark.parametrize("version", [2, 3, 380])
def test_rows_and_errors(compare, version):
    def scenario(connection):
        statement = connection.statement()
        assert [row[0] for row in statement.query(shop.ACCOUNTS)] == ["1", "2", "3", "4"]
        assert statement.execute(shop.NO_SUCH_TABLE) == ERROR
        assert statement.diagnostics()[0].native == 208
        assert statement.query(shop.CHEAP) == [("7",)]
        statement.free()

    compare(scenario, version=version, never_sent=shop.NO_SUCH_TABLE)


def test_column_types_and_attributes(compare, server):
    values = {
        "tinyint": 255,
        "bigint": -(2**63),
        "bit": True,
        "float": 0.1,
        "decimal(12,2)": "-1234.50",
        "date": date(2026, 1, 2),
        "time": time(3, 4, 5),
        "datetime2": datetime(2026, 1, 2, 3, 4, 5, 678901),
        "uniqueidentifier": UUID(int=7),
        "varchar(10)": "café",
        "nvarchar(max)": "😀" * 3000,
        "varbinary(4)": b"\0\xff",
    }
    columns = [f"é{n} {kind}" for n, kind in enumerate(values)]
    server.add(Rule("typed", columns=columns, rows=[[*values.values()], [None] * len(values)]))

    def scenario(connection):
        statement = connection.statement()
        statement.ok("SQLExecDirectW", "SELECT * FROM typed", NTS)
        for column in range(1, len(values) + 1):
            for field in (2, 6, 8, 14, 18, 1003, 1005, 1006, odbc.DESC_NAME, 1013):
                text, number = create_string_buffer(200), c_ssize_t()
                statement.call("SQLColAttributeW", column, field, text, 200, c_short(), number)
                statement.note(text.raw, number.value)
        filled, empty = statement.rows()
        assert filled[10] == values["nvarchar(max)"]
        assert set(empty) == {None}

    compare(scenario)


def test_ansi_calls(compare):
    def scenario(connection):
        statement = connection.statement()
        statement.ok(
            "SQLExecDirect", shop.CHEAP.encode() + b" and this is not sent", len(shop.CHEAP)
        )
        assert statement.rows() == [("7",)]
        statement.ok("SQLCloseCursor")
        statement.ok("SQLPrepare", shop.ACCOUNTS.encode(), NTS)
        assert len(statement.query()) == 4

    compare(scenario)


def test_a_value_read_in_pieces(compare):
    def scenario(connection):
        statement = connection.statement()
        statement.ok("SQLExecDirectW", "SELECT N'abcdefgh' AS letters", NTS)
        statement.ok("SQLFetch")
        piece, left, pieces = create_string_buffer(8), c_ssize_t(), []
        while statement.call("SQLGetData", 1, odbc.WCHAR, piece, 8, left) in (0, 1):
            pieces.append(odbc.text_of(piece))
            statement.note(left.value)
        assert pieces == ["abc", "def", "gh"]

    compare(scenario)


def test_block_fetch(compare):
    def scenario(connection):
        statement = connection.statement()
        ids, fetched, blocks = (c_int * 3)(), c_ssize_t(), []
        # Executing first keeps Microsoft's driver from opening a server cursor.
        statement.ok("SQLExecDirectW", shop.FIRST_FOUR, NTS)
        statement.ok("SQLSetStmtAttrW", odbc.ATTR_ROW_ARRAY_SIZE, 3, 0)
        statement.ok("SQLSetStmtAttrW", odbc.ATTR_ROWS_FETCHED_PTR, fetched, 0)
        statement.ok("SQLBindCol", 1, odbc.C_SLONG, ids, 4, (c_ssize_t * 3)())
        while statement.call("SQLFetchScroll", 1, 0) == odbc.SUCCESS:
            blocks.append(ids[: fetched.value])
        assert blocks == [[1, 2, 3], [4]]

    compare(scenario)


def test_multiple_results(compare):
    def scenario(connection):
        statement = connection.statement()
        statement.ok("SQLExecDirectW", f"{shop.CHEAP}; {shop.WRITE}; {shop.FIRST_FOUR}", NTS)
        assert statement.rows() == [("7",)]
        statement.ok("SQLMoreResults")
        assert statement.row_count() == 1
        statement.ok("SQLMoreResults")
        assert len(statement.rows()) == 4
        assert statement.call("SQLMoreResults") == NO_DATA

    compare(scenario)


def test_messages_and_errors_at_run_time(compare, server):
    server.add(
        Rule("chatty", message="half way", columns=["n int"], rows=[(1,)]),
        Rule("fragile", columns=["n int"], rows=[(1,)], run_error=Error(8134, "Divide by zero.")),
        Rule("absent", row_count=0),
    )

    def scenario(connection):
        statement = connection.statement()
        assert statement.execute("SELECT n FROM chatty") == SUCCESS_WITH_INFO
        assert "half way" in statement.diagnostics()[0].message
        statement.ok("SQLCloseCursor")
        statement.execute("SELECT n FROM fragile")
        assert ERROR in (statement.call("SQLFetch"), statement.call("SQLFetch"))
        for record, field in ((0, 2), (1, 4), (1, 5), (1, 6), (1, 8), (1, 9), (1, -1151)):
            value = create_string_buffer(600)
            code = odbc.invoke(
                "SQLGetDiagFieldW", odbc.STMT, statement, record, field, value, 600, c_short()
            )
            statement.note(field, code, value.raw)
        statement.ok("SQLFreeStmt", odbc.CLOSE)
        assert statement.execute("DELETE FROM absent WHERE id = 1") != ERROR
        assert statement.row_count() == 0

    compare(scenario)


def test_calls_out_of_order(compare):
    def scenario(connection):
        first, second = connection.statement(), connection.statement()
        assert first.call("SQLExecute") == ERROR
        assert first.call("SQLSetStmtAttrW", 54321, 1, 0) == ERROR
        first.ok("SQLExecDirectW", shop.FIRST_FOUR, NTS)
        first.ok("SQLFetch")
        assert first.call("SQLGetData", 9, odbc.C_SLONG, c_int(), 4, None) == ERROR
        assert first.execute(shop.CHEAP) == ERROR
        second.execute(shop.CHEAP)  # the connection may be busy
        assert len(first.rows()) == 3

    compare(scenario)


def test_description_before_execution(compare):
    def scenario(connection):
        statement = connection.statement()
        statement.ok("SQLPrepareW", shop.ACCOUNTS, NTS)
        assert [column[0] for column in statement.columns()] == ["id", "name"]
        assert len(statement.query()) == len(statement.query()) == 4

    compare(scenario)


NOTHING, ORDERS = (None, 0), ("orders", NTS)
CATALOG_CALLS = {
    "SQLTablesW": (*NOTHING, *NOTHING, *ORDERS, *NOTHING),
    "SQLColumnsW": (*NOTHING, *NOTHING, *ORDERS, *NOTHING),
    "SQLPrimaryKeysW": (*NOTHING, *NOTHING, *ORDERS),
    "SQLForeignKeysW": (*NOTHING * 5, *ORDERS),
    "SQLStatisticsW": (*NOTHING, *NOTHING, *ORDERS, 1, 0),
    "SQLSpecialColumnsW": (1, *NOTHING, *NOTHING, *ORDERS, 0, 1),
    "SQLTablePrivilegesW": (*NOTHING, *NOTHING, *ORDERS),
    "SQLColumnPrivilegesW": (*NOTHING, *NOTHING, *ORDERS, "%", NTS),
    "SQLProceduresW": (*NOTHING, *NOTHING, *ORDERS),
    "SQLProcedureColumnsW": (*NOTHING, *NOTHING, *ORDERS, *NOTHING),
    "SQLGetTypeInfo": (odbc.WVARCHAR,),
}


def test_catalog_calls(compare):
    def scenario(connection):
        statement = connection.statement()
        for function, arguments in CATALOG_CALLS.items():
            statement.ok(function, *arguments)
            rows = statement.rows()
            if function in ("SQLTablesW", "SQLColumnsW", "SQLPrimaryKeysW"):
                assert rows[0][2] == "orders"
            statement.ok("SQLFreeStmt", odbc.CLOSE)

    compare(scenario)


def test_information_about_the_driver(compare):
    handles, data_source_name = {3, 4, 5, 76, 135}, 2

    def scenario(connection):
        for kind in sorted({*range(175), *range(10000, 10025)} - handles - {data_source_name}):
            value, length = create_string_buffer(8000), c_short()
            connection.call("SQLGetInfoW", kind, value, len(value), length)
            connection.note(kind, value.raw.rstrip(b"\0"), length.value)
        native = create_string_buffer(200)
        connection.ok("SQLNativeSqlW", "SELECT {fn UCASE('a')}", NTS, native, 100, c_int())
        connection.note(native.raw)

    compare(scenario)


def test_supported_functions(compare):
    def scenario(connection):
        bits = (c_ushort * 250)()
        connection.ok("SQLGetFunctions", 999, bits)
        supported = [n for n in range(4000) if bits[n >> 4] >> (n & 15) & 1]
        assert {11, 12, 19} <= set(supported)  # SQLExecDirect, SQLExecute, SQLPrepare
        connection.note(supported)

    compare(scenario)
