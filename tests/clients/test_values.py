"""Bound values are priced as literals of their type, and run as the values they were."""

import re
import struct
from ctypes import c_int, c_ssize_t, c_void_p, create_string_buffer
from datetime import date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyodbc
import pytest

from tests.clients import odbc, shop
from tests.clients.checks import refusal, refused
from tests.clients.odbc import NTS
from tests.server import Rule

LOOKUP = "SELECT id FROM dbo.orders WHERE status = ?"
GUID = UUID("12345678-9abc-def0-1234-56789abcdef0")
INT = (odbc.C_SLONG, odbc.INTEGER)


def priced_and_sent(server):
    """What stood for the one parameter when it was priced, and the value that it ran with."""
    record = server.record()
    (planned,) = record.planned("status =")
    (ran,) = record.ran("status =")
    return planned.text.partition("status =")[2].strip(), ran.parameters[0]


def content(literal):
    """The value of exactly one literal, perhaps inside a CAST."""
    if cast := re.fullmatch(r"CAST\((.*) AS (\w+)(\([\w, ]+\))?\)", literal, re.DOTALL):
        inner = content(cast[1].strip())
        is_text = isinstance(inner, bytes) and cast[2] == "nvarchar"
        return inner.decode("utf-16-le") if is_text else inner
    if text := re.fullmatch(r"N?'((?:[^']|'')*)'", literal):
        assert not re.search(r"\0|\\\r?\n", text[1]), "the server would read this differently"
        return text[1].replace("''", "'")
    if literal.startswith("0x"):
        return bytes.fromhex(literal[2:])
    return None if literal == "NULL" else Decimal(literal.strip("()"))


def assert_stands_for(literal, value):
    found = content(literal)
    if isinstance(value, date | time):
        found = type(value).fromisoformat(found)
    elif isinstance(value, float | Decimal | UUID):
        found = type(value)(found)
    assert found == value, literal


@pytest.mark.parametrize("cache_seconds", [0, 60])
def test_one_prepared_statement_is_judged_by_each_value(box, server, cache_seconds):
    box.limit(shop.LIMIT, cache_seconds)
    server.add(Rule("'shipped'", cost=75), Rule("'lost'", columns=["id int"], rows=[(9,)]))
    cursor = box.connect().cursor()
    assert cursor.execute(LOOKUP, "lost").fetchval() == 9
    refusal(cursor, LOOKUP, "shipped")
    assert cursor.execute(LOOKUP, "lost").fetchval() == 9
    assert [event.parameters for event in server.record().ran("status")] == [("lost",)] * 2


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, 0, -5, 2**31, -(2**63), 0.1, -1.5e300),
        *(Decimal("-12.50"), Decimal("9" * 38), b"", b"\0'\xff", GUID),
        *(date(2026, 1, 2), time(3, 4, 5), datetime(2026, 1, 2, 3, 4, 5, 678901)),
        *("", "é😀", "a\0b", "line\\\nbreak", "?", "'; DELETE FROM dbo.orders --", "/* ]"),
    ],
    ids=ascii,
)
def test_values_from_pyodbc(box, server, value):
    box.connect().execute(LOOKUP, [value])
    literal, sent = priced_and_sent(server)
    assert sent == value
    assert_stands_for(literal, value)


def numeric(scale, sign, units):
    return struct.pack("<BbB", 10, scale, sign) + units.to_bytes(16, "little")


BINDINGS = {
    "utinyint": (odbc.C_UTINYINT, odbc.TINYINT, b"\xff", 255),
    "sshort": (odbc.C_SSHORT, odbc.SMALLINT, struct.pack("<h", -300), -300),
    "long": (odbc.INTEGER, odbc.INTEGER, struct.pack("<i", -7), -7),
    "sbigint": (odbc.C_SBIGINT, odbc.BIGINT, struct.pack("<q", -(2**53) - 1), -(2**53) - 1),
    "ubigint": (odbc.C_UBIGINT, odbc.BIGINT, struct.pack("<Q", 2**62), 2**62),
    "float": (odbc.REAL, odbc.REAL, struct.pack("<f", 2.5), 2.5),
    "double": (odbc.DOUBLE, odbc.DOUBLE, struct.pack("<d", 1 / 3), 1 / 3),
    "bit": (odbc.BIT, odbc.BIT, b"\1", True),
    "binary": (odbc.BINARY, odbc.VARBINARY, b"\0\1", b"\0\1"),
    "char": (odbc.CHAR, odbc.VARCHAR, b"it's", "it's"),
    "char as nvarchar": (odbc.CHAR, odbc.WVARCHAR, b"it's", "it's"),
    "wchar as varchar": (odbc.WCHAR, odbc.VARCHAR, odbc.wide("it's"), "it's"),
    "numeric": (odbc.NUMERIC, odbc.NUMERIC, numeric(0, 0, 1234), Decimal(-1234)),
    "default": (odbc.C_DEFAULT, odbc.INTEGER, struct.pack("<i", 12), 12),
    "default null": (odbc.C_DEFAULT, odbc.VARCHAR, None, None),
}


@pytest.mark.parametrize("name", BINDINGS)
def test_values_from_c(box, server, name):
    c_type, sql_type, data, value = BINDINGS[name]
    statement = box.statement()
    # What follows the stated length is not part of the value.
    buffer = None if data is None else create_string_buffer(data + b"junk")
    statement.bind(1, (c_type, sql_type), buffer, len(data) if data else odbc.NULL_DATA, size=10)
    statement.query(LOOKUP)
    literal, sent = priced_and_sent(server)
    assert sent == value
    assert_stands_for(literal, value)
    if isinstance(value, str):
        assert ("N'" in literal or "nvarchar" in literal) == (sql_type == odbc.WVARCHAR)


def test_text_that_ends_with_a_terminator(box, server):
    statement = box.statement()
    buffer = create_string_buffer(odbc.wide("open\0junk"))
    statement.bind(1, (odbc.WCHAR, odbc.WVARCHAR), buffer, NTS, size=10)
    statement.query(LOOKUP)
    assert priced_and_sent(server) == ("N'open'", "open")


def test_a_binding_changed_through_its_descriptor(box, server):
    statement = box.statement()
    statement.bind(1, (odbc.NUMERIC, odbc.NUMERIC), create_string_buffer(19), size=10, digits=2)
    bindings = statement.descriptor(odbc.ATTR_APP_PARAM_DESC)
    for field, setting in (
        (odbc.DESC_TYPE, odbc.NUMERIC),
        (odbc.DESC_PRECISION, 10),
        (odbc.DESC_SCALE, 2),
        (odbc.DESC_DATA_PTR, create_string_buffer(numeric(2, 1, 1250))),
    ):
        bindings.ok("SQLSetDescFieldW", 1, field, setting, 0)
    statement.query(LOOKUP)
    literal, sent = priced_and_sent(server)
    assert sent == Decimal("12.50")
    assert_stands_for(literal, sent)


def test_a_bind_offset(box, server, microsoft_only):
    statement = box.statement()
    statement.bind(1, INT, (c_int * 4)(1, 2, 3, 4))
    statement.ok("SQLSetStmtAttrW", odbc.ATTR_PARAM_BIND_TYPE, 8, 0)
    statement.ok("SQLSetStmtAttrW", odbc.ATTR_PARAM_BIND_OFFSET_PTR, c_ssize_t(8), 0)
    statement.query(LOOKUP)
    assert priced_and_sent(server) == ("3", 3)


@pytest.mark.parametrize("value", ["x" * 5000, b"x" * 9000], ids=["text", "bytes"])
def test_long_values(box, server, value):
    cursor = box.connect().cursor()
    refusal(cursor, f"{shop.COSTLY} AND a.status = ?", value)
    cursor.execute(LOOKUP, [value])
    assert [event.parameters for event in server.record().ran("dbo.orders")] == [(value,)]


def test_a_value_that_does_not_exist_yet_does_not_help(box, server):
    statement = box.statement()
    statement.bind(1, (odbc.WCHAR, odbc.WLONGVARCHAR), 16, odbc.DATA_AT_EXEC, size=100)
    refused(statement, statement.execute(f"{shop.COSTLY} AND a.status LIKE ?"))
    assert statement.call("SQLParamData", c_void_p()) == odbc.ERROR
    assert not server.record().ran("dbo.orders")


def test_an_array_costs_the_sum_of_its_sets(box, server):
    server.add(Rule("account_id", cost=20))
    statement = box.statement()
    statement.bind(1, INT, (c_int * 3)(1, 2, 3))
    statement.ok("SQLPrepareW", "DELETE FROM dbo.orders WHERE account_id = ?", NTS)
    statement.ok("SQLSetStmtAttrW", odbc.ATTR_PARAMSET_SIZE, 3, 0)
    assert "60" in refused(statement, statement.call("SQLExecute"))
    statement.ok("SQLSetStmtAttrW", odbc.ATTR_PARAMSET_SIZE, 2, 0)
    statement.ok("SQLExecute")
    assert [event.parameters for event in server.record().ran("account_id")] == [(1,), (2,)]


def test_an_array_of_plain_inserts_costs_one_set(box, server):
    server.add(Rule("INSERT", cost=1, shape="seek"))
    statement = box.statement()
    statement.bind(1, INT, (c_int * 100)(*range(100)))
    statement.ok("SQLSetStmtAttrW", odbc.ATTR_PARAMSET_SIZE, 100, 0)
    statement.ok("SQLPrepareW", "INSERT INTO dbo.log (n) VALUES (?)", NTS)
    statement.ok("SQLExecute")
    while statement.call("SQLMoreResults") == odbc.SUCCESS:
        pass
    assert [event.parameters[0] for event in server.record().ran("INSERT")] == [*range(100)]


def test_fast_executemany(box, server, microsoft_only):
    server.add(Rule("'shipped'", cost=75), Rule("DELETE", cost=1))
    cursor = box.connect().cursor()
    cursor.fast_executemany = True
    sql = "DELETE FROM dbo.orders WHERE status = ?"
    with pytest.raises(pyodbc.ProgrammingError, match="90001"):
        cursor.executemany(sql, [["lost"], ["shipped"], ["held"]])
    cursor.executemany(sql, [["lost"], [None], ["held"]])
    sent = [event.parameters[0] for event in server.record().ran("DELETE")]
    assert sent == ["lost", None, "held"]
