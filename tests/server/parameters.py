"""Reads the typed values of a remote procedure call."""

import struct
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

from .wire import Reader, from_utf16

Decoder = Callable[[bytes], object]
ValueReader = Callable[[], object]


def signed(data: bytes) -> int:
    return int.from_bytes(data, "little", signed=len(data) > 1)


def day(data: bytes) -> date:
    return date.fromordinal(int.from_bytes(data, "little") + 1)


def moment(clock: bytes, scale: int, on: date = date.min) -> datetime:
    microseconds = int.from_bytes(clock, "little") * 10**6 // 10**scale
    return datetime.combine(on, time()) + timedelta(microseconds=microseconds)


def zoned(data: bytes, scale: int) -> datetime:
    offset = timedelta(minutes=signed(data[-2:]))
    return (moment(data[:-5], scale, day(data[-5:-2])) + offset).replace(tzinfo=timezone(offset))


def old_datetime(data: bytes) -> datetime:
    days, ticks = struct.unpack("<iI" if len(data) == 8 else "<HH", data)
    seconds = round(ticks / 300, 3) if len(data) == 8 else ticks * 60
    return datetime(1900, 1, 1) + timedelta(days, seconds)


def decimal(data: bytes, scale: int) -> Decimal:
    return Decimal(f"{'' if data[0] else '-'}{int.from_bytes(data[1:], 'little')}e-{scale}")


def narrow(data: bytes) -> str:
    return data.decode("cp1252", "replace")


SIZED: dict[int, Decoder] = {
    0x24: lambda data: UUID(bytes_le=data),
    0x26: signed,
    0x68: lambda data: data != b"\0",
    0x6D: lambda data: struct.unpack("<d" if len(data) == 8 else "<f", data)[0],
    0x6E: lambda data: Decimal(signed(data[4:] + data[:4])).scaleb(-4),
    0x6F: old_datetime,
}
SCALED: dict[int, Callable[[bytes, int], object]] = {
    0x29: lambda data, scale: moment(data, scale).time(),
    0x2A: lambda data, scale: moment(data[:-3], scale, day(data[-3:])),
    0x2B: zoned,
    0x6A: decimal,
    0x6C: decimal,
}
STRINGS: dict[int, Decoder] = {
    **dict.fromkeys((0x22, 0xA5, 0xAD), bytes),
    **dict.fromkeys((0x23, 0xA7, 0xAF), narrow),
    **dict.fromkeys((0x63, 0xE7, 0xEF), from_utf16),
}


def read_type(reader: Reader) -> ValueReader:
    """Reads a TYPE_INFO, and returns what reads one value of that type."""
    kind = reader.number(1)
    if kind in SIZED:
        reader.take(1)
        return lambda: counted(reader, 1, SIZED[kind])
    if kind in SCALED:
        scale = reader.take(3 if kind in (0x6A, 0x6C) else 1)[-1]
        return lambda: counted(reader, 1, lambda data: SCALED[kind](data, scale))
    if kind in STRINGS:
        decode = STRINGS[kind]
        width = 4 if kind < 0x80 else 2
        longest = reader.number(width)
        reader.take(0 if decode is bytes else 5)  # the collation
        if width == 2 and longest == 0xFFFF:
            return lambda: chunked(reader, decode)
        return lambda: counted(reader, width, decode)
    if kind == 0x28:
        return lambda: counted(reader, 1, day)
    if kind == 0x1F:
        return lambda: None
    if kind == 0xF3:
        return lambda: table(reader)
    raise ValueError(f"parameter type {kind:#x} is not supported")


def counted(reader: Reader, width: int, decode: Decoder) -> object:
    size = reader.number(width)
    null = 0 if width == 1 else 256**width - 1
    return None if size == null else decode(reader.take(size))


def chunked(reader: Reader, decode: Decoder) -> object:
    if reader.number(8) == 2**64 - 1:
        return None
    return decode(b"".join(iter(lambda: reader.take(reader.number(4)), b"")))


def table(reader: Reader) -> list[tuple[object, ...]]:
    for _ in ("database", "schema", "type"):
        reader.name()
    columns = []
    for _ in range(reader.number(2) % 0xFFFF):  # 0xFFFF: no metadata
        reader.take(6)
        columns.append(read_type(reader))
        reader.name()
    while token := reader.number(1):  # ordering hints
        reader.take(reader.number(2) * (3 if token == 0x10 else 2))
    rows = []
    while reader.number(1):
        rows.append(tuple(read() for read in columns))
    return rows
