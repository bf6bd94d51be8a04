"""Parameters and descriptors reach the server the same with the shim and without."""

from ctypes import c_int, c_short, c_ssize_t, c_ushort, c_void_p, create_string_buffer

from tests.clients import odbc, shop
from tests.clients.odbc import C_SLONG, INTEGER, NEED_DATA, NTS
from tests.server import Rule

INT = (C_SLONG, INTEGER)
LONG_TEXT = (odbc.WCHAR, odbc.WLONGVARCHAR)


def test_prepared_statement_with_changing_values(compare):
    def scenario(connection):
        statement, key, count = connection.statement(), c_int(7), c_short()
        statement.ok("SQLPrepareW", shop.BY_ID, NTS)
        statement.ok("SQLNumParams", count)
        assert count.value == 1
        kind, size = c_short(), c_ssize_t()
        statement.call("SQLDescribeParam", 1, kind, size, c_short(), c_short())
        statement.note(kind.value, size.value)
        statement.bind(1, INT, key)
        assert statement.query() == [("7",)]
        key.value = 8
        assert statement.query() == [("8",)]
        assert statement.query(shop.BY_ID) == [("8",)]

    compare(scenario)


def test_an_unbound_parameter_is_the_drivers_own_error(compare):
    def scenario(connection):
        statement = connection.statement()
        statement.bind(1, INT, c_int(7))
        statement.ok("SQLFreeStmt", odbc.RESET_PARAMS)
        assert statement.execute(shop.BY_ID) == odbc.ERROR

    compare(scenario)


def test_data_at_execution(compare):
    def scenario(connection):
        statement, token = connection.statement(), c_void_p()
        statement.bind(1, LONG_TEXT, 16, odbc.DATA_AT_EXEC, size=100)
        assert statement.execute("SELECT ? AS sent") == NEED_DATA
        assert statement.call("SQLParamData", token) == NEED_DATA
        assert token.value == 16
        statement.ok("SQLPutData", "it's ", 10)
        statement.ok("SQLPutData", "late", 8)
        statement.ok("SQLParamData", token)
        assert statement.rows() == [("it's late",)]

    compare(scenario)


def test_data_at_execution_abandoned(compare, microsoft_only):
    def scenario(connection):
        statement = connection.statement()
        statement.bind(1, LONG_TEXT, 16, odbc.DATA_AT_EXEC, size=100)
        assert statement.execute("SELECT ? AS sent") == NEED_DATA
        statement.ok("SQLCancel")
        statement.ok("SQLFreeStmt", odbc.RESET_PARAMS)
        assert statement.query(shop.CHEAP) == [("7",)]

    compare(scenario)


def test_parameter_array(compare):
    def scenario(connection):
        statement = connection.statement()
        statuses, processed = (c_ushort * 3)(9, 9, 9), c_ssize_t()
        statement.ok("SQLSetStmtAttrW", odbc.ATTR_PARAMSET_SIZE, 3, 0)
        statement.ok("SQLSetStmtAttrW", odbc.ATTR_PARAM_STATUS_PTR, statuses, 0)
        statement.ok("SQLSetStmtAttrW", odbc.ATTR_PARAMS_PROCESSED_PTR, processed, 0)
        statement.bind(1, INT, (c_int * 3)(1, 2, 3))
        statement.ok("SQLPrepareW", shop.TOUCH, NTS)
        statement.ok("SQLExecute")
        statement.row_count()
        while statement.call("SQLMoreResults") == odbc.SUCCESS:
            statement.row_count()
        assert (processed.value, statuses[:]) == (3, [0, 0, 0])

    compare(scenario)


def test_output_parameters_and_return_value(compare, server):
    server.add(Rule(r"dbo\.twice", cost=0.01, outputs=[42], return_status=3))

    def scenario(connection):
        statement, status, result = connection.statement(), c_int(), c_int()
        statement.bind(1, INT, status, 0, direction=odbc.OUTPUT)
        statement.bind(2, INT, c_int(21))
        statement.bind(3, INT, result, 0, direction=odbc.OUTPUT)
        assert statement.execute("{? = call dbo.twice(?, ?)}") != odbc.ERROR
        assert statement.call("SQLMoreResults") == odbc.NO_DATA
        assert (status.value, result.value) == (3, 42)

    compare(scenario)


def test_table_valued_parameter(compare, server, microsoft_only):
    server.add(Rule(r"dbo\.load", cost=0.01))

    def scenario(connection):
        statement = connection.statement()
        type_name = create_string_buffer(odbc.wide("id_list\0"))
        statement.bind(1, INT, c_int(5))
        statement.bind(2, (odbc.C_DEFAULT, odbc.SS_TABLE), type_name, 2, size=2, room=NTS)
        statement.ok("SQLSetStmtAttrW", odbc.SS_PARAM_FOCUS, 2, odbc.IS_INTEGER)
        statement.bind(1, INT, (c_int * 2)(10, 20))
        statement.ok("SQLSetStmtAttrW", odbc.SS_PARAM_FOCUS, 0, odbc.IS_INTEGER)
        statement.ok("SQLExecDirectW", "{call dbo.load(?, ?)}", NTS)

    compare(scenario)
    record = server.record()
    assert [event.parameters for event in record.ran("dbo.load")] == [(5, [(10,), (20,)])] * 2
    # The table's first column must not be taken for the first parameter.
    assert record.planned(r"dbo\.load\D+5\b")


def test_table_valued_parameter_from_pyodbc(box, server, microsoft_only):
    server.add(Rule(r"dbo\.load", cost=0.01))
    rows = [(1, "a"), (2, "b")]
    box.connect().execute("{call dbo.load(?)}", [["pairs", "dbo", *rows]])
    assert [event.parameters for event in server.record().ran("dbo.load")] == [(rows,)]


def test_implicit_descriptors(compare):
    def scenario(connection):
        statement = connection.statement()
        statement.ok("SQLExecDirectW", shop.ACCOUNTS, NTS)
        columns = statement.descriptor(odbc.ATTR_IMP_ROW_DESC)
        assert columns.number("SQLGetDescFieldW", 0, odbc.DESC_COUNT) == 2
        name, kind, length = create_string_buffer(100), c_short(), c_ssize_t()
        rest = (c_short(), c_short(), c_short())
        columns.ok("SQLGetDescRecW", 2, name, 50, c_short(), kind, c_short(), length, *rest)
        columns.note(name.raw, kind.value, length.value)
        columns.ok("SQLGetDescFieldW", 1, odbc.DESC_NAME, name, 100, c_int())
        assert odbc.text_of(name) == "id"
        assert columns.call("SQLSetDescFieldW", 1, odbc.DESC_TYPE, odbc.CHAR, 0) == odbc.ERROR

    compare(scenario)


def test_explicit_descriptors(compare):
    def scenario(connection):
        source, statement = connection.statement(), connection.statement()
        own = statement.descriptor(odbc.ATTR_APP_ROW_DESC)
        shared, value = odbc.Handle(odbc.DESC, connection), c_int()
        source.ok("SQLBindCol", 1, C_SLONG, value, 4, c_ssize_t())
        source.descriptor(odbc.ATTR_APP_ROW_DESC).ok("SQLCopyDesc", shared)
        shared.number("SQLGetDescFieldW", 0, odbc.DESC_ALLOC_TYPE)

        statement.ok("SQLSetStmtAttrW", odbc.ATTR_APP_ROW_DESC, shared, odbc.IS_POINTER)
        assert statement.descriptor(odbc.ATTR_APP_ROW_DESC).pointer.value == shared.pointer.value
        statement.ok("SQLExecDirectW", shop.CHEAP, NTS)
        statement.ok("SQLFetch")
        assert value.value == 7
        statement.ok("SQLCloseCursor")

        shared.free()
        assert statement.descriptor(odbc.ATTR_APP_ROW_DESC).pointer.value == own.pointer.value
        assert statement.query(shop.CHEAP) == [("7",)]

    compare(scenario)
