"""A value of each type that pyodbc binds, under the name of a PostgreSQL type that holds it."""

from datetime import date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyodbc

EVERY_TYPE = {
    "boolean": True,
    "smallint": -32768,
    "integer": 2**31 - 1,
    "bigint": -(2**63) + 1,
    "float8": -1.25e-300,
    "numeric(20,4)": Decimal("-1234567890123456.7891"),
    "varchar(50)": "it's; \\ ? {fn x} -- Süd 東 🙂",
    "text": "",
    "bytea": b"\x00'\\\xff",
    "date": date(2024, 2, 29),
    "time": time(23, 59, 58),
    "timestamp": datetime(2024, 2, 29, 23, 59, 58, 123000),
    "uuid": UUID("12345678-9abc-def0-1234-56789abcdef0"),
}

# Long enough for pyodbc to send them in pieces, after the statement.
LONG_TEXT = "é'東;" * 50_000
LONG_BYTES = bytes(range(256)) * 1000

# For setinputsizes. fast_executemany otherwise sizes its buffers by the server's description of
# each parameter, and neither psqlODBC's (for text and bytea) nor the stand-in's is of use to it.
EVERY_SIZE = [
    (pyodbc.SQL_BIT, 1, 0),
    (pyodbc.SQL_SMALLINT, 5, 0),
    (pyodbc.SQL_INTEGER, 10, 0),
    (pyodbc.SQL_BIGINT, 19, 0),
    (pyodbc.SQL_DOUBLE, 53, 0),
    (pyodbc.SQL_NUMERIC, 20, 4),
    (pyodbc.SQL_WVARCHAR, 50, 0),
    (pyodbc.SQL_WVARCHAR, 50, 0),
    (pyodbc.SQL_VARBINARY, 50, 0),
    (pyodbc.SQL_TYPE_DATE, 10, 0),
    (pyodbc.SQL_TYPE_TIME, 8, 0),
    (pyodbc.SQL_TYPE_TIMESTAMP, 26, 6),
    (pyodbc.SQL_GUID, 16, 0),
]
LONG_SIZES = [(pyodbc.SQL_WVARCHAR, 0, 0), (pyodbc.SQL_VARBINARY, 0, 0)]
