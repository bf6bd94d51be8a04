"""The handshake. Nothing is encrypted, so clients need Encrypt=no."""

import struct

from .columns import COLLATION
from .reply import Reply, short_text
from .script import Error
from .state import SqlError, State
from .wire import Reader, from_utf16

VERSION = bytes([16, 0, 0x03, 0xE8])
ENCRYPTION_NOT_SUPPORTED = b"\x02"
FEDERATED_AUTHENTICATION = 2


def prelogin() -> bytes:
    options = {0: VERSION + bytes(2), 1: ENCRYPTION_NOT_SUPPORTED, 2: b"\0", 3: b"", 4: b"\0"}
    head, body = b"", b""
    for option, value in options.items():
        head += struct.pack(">BHH", option, 5 * len(options) + 1 + len(body), len(value))
        body += value
    return head + b"\xff" + body


def field(request: bytes, position: int) -> bytes:
    offset, length = struct.unpack_from("<HH", request, position)
    return request[offset : offset + 2 * length]


def access_token(request: bytes) -> str | None:
    if not request[27] & 0x10:  # no feature list
        return None
    reader = Reader(request, int.from_bytes(field(request, 56)[:4], "little"))
    while (feature := reader.number(1)) != 0xFF:
        data = Reader(reader.take(reader.number(4)), 1)
        if feature == FEDERATED_AUTHENTICATION:
            return from_utf16(data.take(data.number(4)))
    return None


def log_in(request: bytes, state: State, reply: Reply) -> None:
    connection, options = state.connection, state.server.options
    connection.login = from_utf16(field(request, 40))
    connection.application = from_utf16(field(request, 48))
    packet_size = struct.unpack_from("<I", request, 8)[0] or 4096
    connection.access_token = access_token(request)
    state.database = from_utf16(field(request, 68)) or state.database

    unmasked = (byte ^ 0xA5 for byte in field(request, 44))
    password = from_utf16(bytes((byte << 4 | byte >> 4) & 0xFF for byte in unmasked))
    limit = options.max_connections
    full = limit is not None and len(state.server.sockets) > limit
    if full or options.password not in (None, password):
        raise SqlError(Error(18456, f"Login failed for user '{connection.login}'.", 14))

    reply.change(1, state.database, "master")
    reply.message(Error(5701, f"Changed database context to '{state.database}'.", 0))
    reply.change(7, COLLATION)
    reply.token(0xAD, b"\x01\x74\0\0\x04" + short_text("Microsoft SQL Server") + VERSION)
    if connection.access_token is not None:
        reply.raw(struct.pack("<BBIB", 0xAE, FEDERATED_AUTHENTICATION, 0, 0xFF))
    reply.change(4, str(packet_size), "4096")
    reply.channel.packet_size = packet_size
