"""Builds the token stream that answers one request."""

import struct
from collections.abc import Sequence

from .columns import ColumnType, column_type, type_of
from .script import Error
from .wire import Channel, utf16

DONE, DONE_PROC, DONE_IN_PROC = 0xFD, 0xFE, 0xFF
MORE, FAILED, COUNTED, ATTENTION = 0x01, 0x02, 0x10, 0x20
COMMANDS = {"SELECT": 0xC1, "INSERT": 0xC3, "DELETE": 0xC4, "UPDATE": 0xC5, "EXEC": 0xE0}
DONE_TOKEN = struct.Struct("<BHHQ")


def short_text(text: str) -> bytes:
    data = utf16(text)
    return bytes([len(data) // 2]) + data


class Reply:
    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.done_token = DONE  # DONE_IN_PROC inside a remote call
        self._data = bytearray()
        self._end_of_done = -1
        self._types: list[ColumnType] = []

    def token(self, kind: int, body: bytes) -> None:
        self._data += struct.pack("<BH", kind, len(body)) + body

    def raw(self, data: bytes) -> None:
        self._data += data

    def change(self, kind: int, new: str | bytes, old: str | bytes = b"") -> None:
        """An ENVCHANGE."""
        values = (short_text(v) if isinstance(v, str) else bytes([len(v)]) + v for v in (new, old))
        self.token(0xE3, bytes([kind]) + b"".join(values))

    def message(self, error: Error) -> None:
        text = utf16(error.message)
        head = struct.pack("<IBBH", error.number, 1, error.severity, len(text) // 2)
        tail = short_text("stand-in") + short_text("") + struct.pack("<I", 1)
        self.token(0xAA if error.severity > 10 else 0xAB, head + text + tail)

    def fail(self, error: Error) -> None:
        self.message(error)
        self.done(FAILED)

    def columns(self, columns: Sequence[str]) -> None:
        self._data += struct.pack("<BH", 0x81, len(columns))
        self._types = []
        for column in columns:
            name, _, declaration = column.rpartition(" ")
            self._types.append(column_type(declaration))
            self._data += struct.pack("<IH", 0, 1) + self._types[-1].info + short_text(name)

    def rows(self, rows: Sequence[Sequence[object]]) -> None:
        for row in rows:
            self._data.append(0xD1)
            for kind, value in zip(self._types, row, strict=True):
                self._data += kind.encode(value)

    def output(self, ordinal: int, name: str, value: object) -> None:
        kind = column_type(type_of(value))
        self._data += struct.pack("<BH", 0xAC, ordinal) + short_text(name)
        self._data += struct.pack("<BIH", 1, 0, 1) + kind.info + kind.encode(value)

    def done(self, status: int = 0, verb: str = "", count: int | None = None) -> None:
        status |= MORE | (0 if count is None else COUNTED)
        self._data += DONE_TOKEN.pack(self.done_token, status, COMMANDS.get(verb, 0), count or 0)
        self._end_of_done = len(self._data)

    def pause(self, seconds: float) -> None:
        """Sends what there is so far, then waits. Raises Cancelled."""
        if self._data:
            self.channel.send(self._data, last=False)
            self._data.clear()
            self._end_of_done = -1
        self.channel.wait(seconds)

    def hold_back(self, size: int) -> None:
        """Sends all but the last bytes, then waits for a cancel."""
        self.channel.send(self._data[:-size], last=False)
        del self._data[:-size]
        self._end_of_done = -1
        self.channel.wait(60)

    def finish(self) -> None:
        if self._end_of_done != len(self._data):
            self.done()
        self._data[1 - DONE_TOKEN.size] &= ~MORE
        self.channel.send(self._data, last=True)
