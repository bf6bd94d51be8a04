"""A result over its cap is an error, and the rest is cancelled only where that is safe."""

import json
from ctypes import c_int, c_size_t, c_ssize_t, c_ushort, c_void_p, create_string_buffer

import pyodbc
import pytest
import sqlalchemy

from tests.clients import odbc, shop
from tests.clients.checks import CAPPED, NEVER, STOPPED, capped, cut_short, eventually
from tests.clients.odbc import NTS
from tests.clients.shop import WRITE
from tests.server import Error, Rule

ATTR_ROW_BIND_TYPE, ROWSET_SIZE, FETCH_NEXT = 5, 9, 1
FOUR, FIVE = shop.FIRST_FOUR, "SELECT id FROM dbo.five"
LONG, ENDLESS = "SELECT id FROM dbo.long", "SELECT id FROM dbo.endless"
NOTE = "SELECT note FROM dbo.notes"
ID, FIVE_ROWS = ["id int"], [(n,) for n in range(1, 6)]


@pytest.fixture(autouse=True)
def tables(box, server):
    box.policy(max_rows=4)
    server.add(
        Rule(r"dbo\.five", columns=ID, rows=FIVE_ROWS),
        # The pause leaves time for a cancel to arrive, where a test expects none.
        Rule(r"dbo\.long", columns=ID, rows=[(1,)] * 3000, stall=0.3),
        Rule(r"dbo\.endless", columns=ID, rows=[(1,)], endless=True),
        Rule(r"dbo\.fails", run_error=Error(2627, "Violation of PRIMARY KEY constraint.", 14)),
    )


def fetch_four(statement):
    assert [statement.call("SQLFetch") for _ in range(4)] == [odbc.SUCCESS] * 4


@pytest.mark.parametrize(
    "read",
    [
        lambda cursor: list(iter(cursor.fetchone, None)),
        lambda cursor: cursor.fetchmany(3) + cursor.fetchmany(3),
        lambda cursor: cursor.fetchall(),
    ],
    ids=["fetchone", "fetchmany", "fetchall"],
)
def test_exactly_the_cap_is_clean_and_one_more_is_not(box, read):
    cursor = box.connect().cursor()
    for _ in range(2):
        assert [row.id for row in read(cursor.execute(FOUR))] == [1, 2, 3, 4]
        with pytest.raises(pyodbc.ProgrammingError, match=f"cap of 4 rows.*aggregate.*{CAPPED}"):
            read(cursor.execute(FIVE))


def test_rows_that_are_never_asked_for_are_no_error(box):
    cursor = box.connect().execute(FIVE)
    assert len(cursor.fetchmany(4)) == 4
    assert cursor.execute(shop.CHEAP).fetchval() == 7


@pytest.mark.parametrize("sql", [LONG, ENDLESS])
def test_a_lone_query_is_cancelled(box, server, sql):
    server.add(Rule(r"dbo\.long", columns=ID, rows=[(1,)] * 3000, stall=NEVER))
    connection = box.connect()
    assert "writes" not in cut_short(connection.execute(sql))
    eventually(lambda: server.record().find("cancelled"))
    assert connection.execute(shop.CHEAP).fetchval() == 7
    assert [event.text for event in server.record().ran(sql)] == [sql]


@pytest.mark.parametrize("begin", [None, "BEGIN TRANSACTION"])
def test_a_query_in_a_transaction_is_drained(box, server, begin):
    connection = box.connect(autocommit=bool(begin))
    if begin:
        connection.execute(begin)
    connection.execute(WRITE)
    cut_short(connection.execute(LONG))
    connection.execute("COMMIT") if begin else connection.commit()
    record = server.record()
    assert record.find("commit")
    assert not record.find("cancelled")


def test_the_rest_of_a_batch_still_runs(box, server):
    assert "later statements ran" in cut_short(box.connect().execute(f"{LONG}; {LONG}; {WRITE}"))
    assert len(server.record().ran(WRITE)) == 1
    assert not server.record().find("cancelled")


def test_an_error_while_draining_is_reported_and_the_batch_goes_on(box, server):
    cursor = box.connect().execute(f"{FIVE}; DELETE dbo.fails WHERE id = 1; {LONG}; {WRITE}")
    with pytest.raises(pyodbc.Error, match="PRIMARY KEY"):
        cursor.fetchall()
    assert cursor.execute(shop.CHEAP).fetchval() == 7
    assert len(server.record().ran(WRITE)) == 1
    assert not server.record().find("cancelled")


def test_a_write_with_output_is_drained(box, server):
    cursor = box.connect().execute("UPDATE dbo.long SET id = id OUTPUT inserted.id")
    assert "do not send them again" in cut_short(cursor)
    assert not server.record().find("cancelled")


def test_draining_ends_at_the_deadline(box, server):
    box.policy(max_rows=4, max_seconds=0.3)
    cursor = box.connect().execute(f"{ENDLESS}; {WRITE}")
    assert "check before retrying" in cut_short(cursor, STOPPED)
    assert cursor.execute(shop.CHEAP).fetchval() == 7
    assert not server.record().ran(WRITE)


def test_each_result_has_its_own_cap(box):
    cursor = box.connect().execute(f"{FOUR}; {FOUR}; {FIVE}")
    for _ in range(2):
        assert len(cursor.fetchall()) == 4
        assert cursor.nextset()
    cut_short(cursor)


def test_a_result_after_an_error_is_capped(box):
    statement = box.statement()
    statement.ok("SQLExecDirectW", f"{FOUR}; DELETE dbo.fails WHERE id = 1; {FIVE}", NTS)
    code = statement.call("SQLMoreResults")
    assert statement.diagnostics()[0].native == 2627
    if code == odbc.ERROR or not statement.columns():
        statement.ok("SQLMoreResults")
    fetch_four(statement)
    capped(statement, statement.call("SQLFetch"))


def test_a_warning_is_kept_and_the_cap_holds(box, server):
    server.add(Rule(r"dbo\.five", columns=ID, rows=FIVE_ROWS, message="Null value is eliminated"))
    bare, guarded = (box.connect(string).execute(FIVE) for string in (box.bare, box.guarded))
    assert guarded.messages == bare.messages
    for cursor in (bare, guarded):
        if cursor.description is None:
            assert cursor.nextset()
    cut_short(guarded)


def test_bound_columns_and_a_prepared_statement(box):
    statement, value = box.statement(), c_int()
    statement.ok("SQLPrepareW", FIVE, NTS)
    statement.ok("SQLBindCol", 1, odbc.C_SLONG, value, 0, None)
    for _ in range(2):
        statement.ok("SQLExecute")
        fetch_four(statement)
        assert value.value == 4
        for _ in range(2):  # asking again is never a clean end
            capped(statement, statement.call("SQLFetch"))
        statement.ok("SQLCloseCursor")


@pytest.mark.parametrize("way", ["by column", "by row", "scroll", "extended"])
@pytest.mark.parametrize("cap", [{"max_rows": 4}, {"max_result_tokens": 6}], ids=["rows", "tokens"])
def test_block_cursors(box, way, cap):
    box.policy(**cap)
    statement, values = box.statement(), (c_int * 6)()
    statement.ok("SQLBindCol", 1, odbc.C_SLONG, values, 4, None)
    size = ROWSET_SIZE if way == "extended" else odbc.ATTR_ROW_ARRAY_SIZE
    if way == "by row":
        statement.ok("SQLSetStmtAttrW", ATTR_ROW_BIND_TYPE, 8, 0)
    fetch = {
        "scroll": ("SQLFetchScroll", FETCH_NEXT, 0),
        "extended": ("SQLExtendedFetch", FETCH_NEXT, 0, c_size_t(), (c_ushort * 3)()),
    }.get(way, ("SQLFetch",))

    def execute(sql):
        """With a block size set beforehand, Microsoft's driver would ask for a server cursor."""
        statement.ok("SQLSetStmtAttrW", size, 1, 0)
        statement.ok("SQLExecDirectW", sql, NTS)
        statement.ok("SQLSetStmtAttrW", size, 3, 0)

    execute(FOUR)
    assert [statement.call(*fetch) for _ in range(2)] == [odbc.SUCCESS] * 2
    assert values[0] == 4
    assert statement.call(*fetch) == odbc.NO_DATA
    statement.ok("SQLFreeStmt", odbc.CLOSE)
    execute(f"{FIVE}; {WRITE}")
    statement.ok(*fetch)
    assert list(values[::2] if way == "by row" else values[:3]) == [1, 2, 3]
    capped(statement, statement.call(*fetch))
    counter = c_void_p()
    statement.ok("SQLFreeStmt", odbc.CLOSE)
    statement.ok("SQLGetStmtAttrW", odbc.ATTR_ROWS_FETCHED_PTR, counter, odbc.IS_POINTER, None)
    assert counter.value is None


@pytest.mark.parametrize("c_type", [odbc.CHAR, odbc.WCHAR])
@pytest.mark.parametrize(("length", "last"), [(398, odbc.SUCCESS), (399, odbc.ERROR)])
def test_a_value_in_pieces_counts_once(box, server, c_type, length, last):
    box.policy(max_result_tokens=100)
    server.add(Rule(NOTE, columns=["note nvarchar(max)"], rows=[("x" * length,)]))
    statement, piece = box.statement(), create_string_buffer(64)
    statement.ok("SQLExecDirectW", NOTE, NTS)
    statement.ok("SQLFetch")
    code = odbc.SUCCESS_WITH_INFO
    while code == odbc.SUCCESS_WITH_INFO:
        code = statement.call("SQLGetData", 1, c_type, piece, 64, c_ssize_t())
    assert code == last
    if last == odbc.ERROR:
        assert "100 tokens" in capped(statement, code)


@pytest.mark.parametrize("text", ["x" * 18, "é" * 9, "東" * 6, "🙂🙂🙂🙂xx"])
def test_wide_text_weighs_its_utf8(box, server, text):
    box.policy(max_result_tokens=5)
    statement, buffer = box.statement(), create_string_buffer(400)
    statement.ok("SQLBindCol", 1, odbc.WCHAR, buffer, 400, None)
    for value, code in ((text, odbc.SUCCESS), (text + "x", odbc.ERROR)):
        server.add(Rule(NOTE, columns=["note nvarchar(50)"], rows=[(value,)]))
        statement.ok("SQLExecDirectW", NOTE, NTS)
        assert statement.call("SQLFetch") == code
        statement.ok("SQLFreeStmt", odbc.CLOSE)


def test_the_catalog_is_free_of_rows_but_not_of_tokens(box, server):
    names = [f"table_{n}" for n in range(9)]
    listing = {"columns": ["name nvarchar(128)"], "rows": [(name,) for name in names]}
    server.add(
        Rule(r"sys\.tables|INFORMATION_SCHEMA", schema="sys", table="sysschobjs", **listing),
        Rule(r"sp_tables", columns=[f"{c} nvarchar(9)" for c in "abc"], rows=[("x",) * 3] * 9),
    )
    assert sqlalchemy.inspect(box.engine()).get_table_names() == names
    reads = (lambda c: c.tables(), lambda c: c.execute("SELECT name FROM sys.tables"))
    for read in reads:
        assert len(read(box.connect().cursor()).fetchall()) == 9
    box.policy(max_result_tokens=10)
    for read in reads:
        assert "10 tokens" in cut_short(read(box.connect().cursor()))


def test_observe_mode_never_caps(box):
    box.policy(mode="observe", max_rows=1, max_result_tokens=1)
    assert len(box.connect().execute(FIVE).fetchall()) == 5


def test_the_audit_says_capped(box):
    log = box.folder / "audit.jsonl"
    box.policy(max_rows=4, audit=str(log))
    cursor = box.connect().cursor()
    cursor.execute(FOUR).fetchall()
    for sql in (FIVE, f"{FIVE}; {FIVE}"):
        cut_short(cursor.execute(sql))
    done = [e for e in map(json.loads, log.read_text().splitlines()) if e["event"] == "done"]
    assert [(e["outcome"], e["rows"]) for e in done] == [("ok", 4), ("capped", 4), ("capped", 4)]
