"""The ODBC C API through unixODBC, with a transcript of every call's outcome."""

import ctypes
from ctypes import byref, c_int, c_short, c_ssize_t, c_void_p, create_string_buffer
from typing import Any, NamedTuple

manager = ctypes.CDLL("libodbc.so.2")

ENV, DBC, STMT, DESC = 1, 2, 3, 4
SUCCESS, SUCCESS_WITH_INFO, NEED_DATA, NO_DATA, ERROR = 0, 1, 99, 100, -1
NULL_DATA, DATA_AT_EXEC, NTS, IS_POINTER, IS_INTEGER = -1, -2, -3, -4, -6
INPUT, OUTPUT = 1, 4
COMMIT, ROLLBACK, CLOSE, RESET_PARAMS = 0, 1, 0, 3

# SQL types. Most are also the number of the matching C type.
CHAR, NUMERIC, INTEGER, SMALLINT, REAL, DOUBLE, VARCHAR = 1, 2, 4, 5, 7, 8, 12
BINARY, VARBINARY, BIGINT, TINYINT, BIT = -2, -3, -5, -6, -7
WCHAR, WVARCHAR, WLONGVARCHAR, SS_TABLE = -8, -9, -10, -153
C_SSHORT, C_SLONG, C_SBIGINT, C_UBIGINT, C_UTINYINT, C_DEFAULT = -15, -16, -25, -27, -28, 99

ATTR_QUERY_TIMEOUT, ATTR_PARAM_BIND_OFFSET_PTR, ATTR_PARAM_BIND_TYPE = 0, 17, 18
ATTR_PARAM_STATUS_PTR, ATTR_PARAMS_PROCESSED_PTR, ATTR_PARAMSET_SIZE = 20, 21, 22
ATTR_ROWS_FETCHED_PTR, ATTR_ROW_ARRAY_SIZE = 26, 27
ATTR_APP_ROW_DESC, ATTR_APP_PARAM_DESC, ATTR_IMP_ROW_DESC = 10010, 10011, 10012
ATTR_AUTOCOMMIT, ATTR_LOGIN_TIMEOUT, ATTR_TXN_ISOLATION, ATTR_CURRENT_CATALOG = 102, 103, 108, 109
ATTR_PACKET_SIZE, ATTR_RESET_CONNECTION, ATTR_ODBC_VERSION = 112, 116, 200
ATTR_CONNECTION_DEAD, SS_PARAM_FOCUS, SS_ACCESS_TOKEN = 1209, 1236, 1256
DESC_COUNT, DESC_TYPE, DESC_PRECISION, DESC_SCALE, DESC_DATA_PTR = 1001, 1002, 1005, 1006, 1010
DESC_NAME, DESC_ALLOC_TYPE = 1011, 1099


class Diagnostic(NamedTuple):
    state: str
    native: int
    message: str


def wide(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def text_of(buffer: ctypes.Array[ctypes.c_char]) -> str:
    return buffer.raw.decode("utf-16-le", "surrogatepass").partition("\0")[0]


def invoke(function: str, *arguments: object) -> int:
    """An int is passed as a machine word, a str as UTF-16, and a ctypes value by its address."""

    def convert(argument: Any) -> object:
        if isinstance(argument, int):
            return c_ssize_t(argument)
        if isinstance(argument, str):
            return wide(argument + "\0")
        if isinstance(argument, Handle):
            return argument.pointer
        return argument if argument is None or isinstance(argument, bytes) else byref(argument)

    return c_short(getattr(manager, function)(*map(convert, arguments))).value


class Handle:
    def __init__(self, kind: int, parent: "Handle | None", pointer: c_void_p | None = None) -> None:
        self.kind = kind
        self.pointer = pointer or c_void_p()
        self.transcript: list[object] = parent.transcript if parent else []
        self._kept: list[object] = parent._kept if parent else []  # drivers hold on to addresses
        if pointer is None:
            assert invoke("SQLAllocHandle", kind, parent, self.pointer) == SUCCESS

    def call(self, function: str, *arguments: object) -> int:
        self._kept.append(arguments)
        code = invoke(function, self, *arguments)
        self.note(function, code, self.diagnostics())
        return code

    def ok(self, function: str, *arguments: object) -> None:
        code = self.call(function, *arguments)
        assert code in (SUCCESS, SUCCESS_WITH_INFO), (function, code, self.diagnostics())

    def note(self, *observed: object) -> None:
        self.transcript.append(observed)

    def diagnostics(self) -> list[Diagnostic]:
        records: list[Diagnostic] = []
        state, native, text = create_string_buffer(12), c_int(), create_string_buffer(4096)
        outputs = (state, native, text, len(text) // 2, c_short())
        while invoke("SQLGetDiagRecW", self.kind, self, len(records) + 1, *outputs) in (0, 1):
            records.append(Diagnostic(text_of(state), native.value, text_of(text)))
        return records

    def number(self, function: str, *selector: int) -> int:
        """An integer attribute or descriptor field."""
        value = c_ssize_t()
        self.ok(function, *selector, value, 0, None)
        self.note(value.value)
        return value.value

    def free(self) -> None:
        assert invoke("SQLFreeHandle", self.kind, self) == SUCCESS


class Statement(Handle):
    def execute(self, sql: str) -> int:
        return self.call("SQLExecDirectW", sql, NTS)

    def bind(
        self,
        ordinal: int,
        types: tuple[int, int],
        value: Any,
        length: object = None,
        *,
        size: int = 0,
        digits: int = 0,
        room: int = 0,
        direction: int = INPUT,
    ) -> None:
        """`types` is the C type and the SQL type; `length` an int, or a buffer of them."""
        indicator = c_ssize_t(length) if isinstance(length, int) else length
        self.ok(
            "SQLBindParameter", ordinal, direction, *types, size, digits, value, room, indicator
        )

    def descriptor(self, attribute: int) -> Handle:
        pointer = c_void_p()
        self.ok("SQLGetStmtAttrW", attribute, pointer, IS_POINTER, None)
        return Handle(DESC, self, pointer)

    def columns(self) -> list[tuple[object, ...]]:
        count = c_short()
        self.ok("SQLNumResultCols", count)
        described: list[tuple[object, ...]] = []
        for column in range(1, count.value + 1):
            name, size = create_string_buffer(512), c_ssize_t()
            kind, digits, nullable = c_short(), c_short(), c_short()
            self.ok("SQLDescribeColW", column, name, 256, c_short(), kind, size, digits, nullable)
            described.append((text_of(name), kind.value, size.value, digits.value, nullable.value))
        self.note(described)
        return described

    def rows(self) -> list[tuple[str | None, ...]]:
        """The rest of the current result, as text."""
        width = len(self.columns())
        rows = []
        while (code := self.call("SQLFetch")) != NO_DATA:
            assert code != ERROR, self.diagnostics()
            rows.append(tuple(self._cell(column + 1) for column in range(width)))
        self.note(rows)
        return rows

    def query(self, sql: str | None = None) -> list[tuple[str | None, ...]]:
        """Runs the text, or else what is prepared, reads its rows and closes the cursor."""
        self.ok(*(("SQLExecDirectW", sql, NTS) if sql else ("SQLExecute",)))
        rows = self.rows()
        self.ok("SQLFreeStmt", CLOSE)
        return rows

    def row_count(self) -> int:
        count = c_ssize_t()
        self.ok("SQLRowCount", count)
        self.note(count.value)
        return count.value

    def _cell(self, column: int) -> str | None:
        buffer, length = create_string_buffer(32768), c_ssize_t()
        self.ok("SQLGetData", column, WCHAR, buffer, len(buffer), length)
        return None if length.value == NULL_DATA else text_of(buffer)


class Connection(Handle):
    def __init__(self, version: int = 380) -> None:
        self.environment = Handle(ENV, None)
        self.environment.ok("SQLSetEnvAttr", ATTR_ODBC_VERSION, version, 0)
        super().__init__(DBC, self.environment)
        self.output_string = ""

    def try_connect(self, string: str) -> int:
        output = create_string_buffer(4096)
        code = self.call("SQLDriverConnectW", None, string, NTS, output, 2048, c_short(), 0)
        self.output_string = text_of(output)
        return code

    def connect(self, string: str) -> "Connection":
        assert self.try_connect(string) != ERROR, self.diagnostics()
        return self

    def statement(self) -> Statement:
        return Statement(STMT, self)

    def end_transaction(self, how: int) -> int:
        code = invoke("SQLEndTran", DBC, self, how)
        self.note("SQLEndTran", code, self.diagnostics())
        return code

    def close(self) -> None:
        invoke("SQLEndTran", DBC, self, ROLLBACK)
        invoke("SQLDisconnect", self)
        self.free()
        self.environment.free()
