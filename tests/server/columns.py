"""Writes column types and their values."""

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Context, Decimal
from functools import cache
from typing import Any
from uuid import UUID

from .wire import utf16

COLLATION = bytes.fromhex("0904d00034")  # SQL_Latin1_General_CP1_CI_AS
INTEGERS = {"tinyint": "<B", "smallint": "<h", "int": "<i", "bigint": "<q"}
STRINGS: dict[str, tuple[int, int, bytes, Callable[[Any], bytes]]] = {
    "nvarchar": (0xE7, 2, COLLATION, utf16),
    "varchar": (0xA7, 1, COLLATION, lambda text: text.encode("cp1252")),
    "varbinary": (0xA5, 1, b"", bytes),
}
NATURAL_TYPES = {
    bool: "bit",
    float: "float",
    bytes: "varbinary(max)",
    date: "date",
    datetime: "datetime2",
    time: "time",
    Decimal: "decimal(38,10)",
    UUID: "uniqueidentifier",
}


@dataclass(frozen=True)
class ColumnType:
    info: bytes
    encode: Callable[[Any], bytes]


def type_of(value: object) -> str:
    if isinstance(value, str):
        return "nvarchar(4000)" if len(value) <= 2000 else "nvarchar(max)"
    if type(value) is int and abs(value) >= 2**31:
        return "bigint"
    return NATURAL_TYPES.get(type(value), "int")


def day(value: date) -> bytes:
    return (value.toordinal() - 1).to_bytes(3, "little")


def clock(value: time | datetime) -> bytes:
    seconds = (value.hour * 60 + value.minute) * 60 + value.second
    return ((seconds * 10**6 + value.microsecond) * 10).to_bytes(5, "little")


def decimal(value: Decimal | int | str, scale: int) -> bytes:
    units = int(Decimal(value).scaleb(scale, Context(prec=38)))
    return bytes([units >= 0]) + abs(units).to_bytes(16, "little")


def counted(info: bytes, encode: Callable[[Any], bytes], width: int = 1) -> ColumnType:
    def write(value: object) -> bytes:
        if value is None:
            return b"\0" if width == 1 else b"\xff\xff"
        data = encode(value)
        return len(data).to_bytes(width, "little") + data

    return ColumnType(info, write)


def chunked(info: bytes, encode: Callable[[Any], bytes]) -> ColumnType:
    def write(value: object) -> bytes:
        if value is None:
            return b"\xff" * 8
        data = encode(value)
        chunk = struct.pack("<I", len(data)) + data if data else b""
        return struct.pack("<Q", len(data)) + chunk + bytes(4)

    return ColumnType(info, write)


@cache
def column_type(declaration: str) -> ColumnType:
    name, *sizes = re.findall(r"\w+", declaration)
    if name in INTEGERS:
        layout = struct.Struct(INTEGERS[name])
        return counted(bytes([0x26, layout.size]), layout.pack)
    if name in STRINGS:
        kind, unit, collation, encode = STRINGS[name]
        if sizes == ["max"]:
            return chunked(struct.pack("<BH", kind, 0xFFFF) + collation, encode)
        return counted(struct.pack("<BH", kind, unit * int(sizes[0])) + collation, encode, 2)
    if name == "decimal":
        precision, scale = map(int, sizes)
        return counted(bytes([0x6A, 17, precision, scale]), lambda value: decimal(value, scale))
    return {
        "bit": counted(b"\x68\x01", lambda value: bytes([value])),
        "float": counted(b"\x6d\x08", struct.Struct("<d").pack),
        "date": counted(b"\x28", day),
        "time": counted(b"\x29\x07", clock),
        "datetime2": counted(b"\x2a\x07", lambda value: clock(value) + day(value)),
        "uniqueidentifier": counted(b"\x24\x10", lambda value: value.bytes_le),
    }[name]
