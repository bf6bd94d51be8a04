"""TDS packets, and the fields that are read from them."""

import select
import socket
import struct
import time

BATCH, RPC, REPLY, ATTENTION, TRANSACTION, LOGIN, PRELOGIN = 1, 3, 4, 6, 14, 16, 18
LAST_PACKET, IGNORE, RESET_CONNECTION = 0x01, 0x02, 0x08
HEADER = struct.Struct(">BBHHBx")


class Cancelled(Exception):
    """The client sent ATTENTION."""


def utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def from_utf16(data: bytes) -> str:
    return data.decode("utf-16-le", "surrogatepass")


class Reader:
    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data = data
        self.position = position

    def take(self, size: int) -> bytes:
        start, self.position = self.position, self.position + size
        if self.position > len(self.data):
            raise ValueError("the request ends in the middle of a field")
        return self.data[start : self.position]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def name(self) -> str:
        return from_utf16(self.take(2 * self.number(1)))

    def rest(self) -> bytes:
        return self.take(len(self.data) - self.position)

    def peek(self) -> int | None:
        return self.data[self.position] if self.position < len(self.data) else None


class Channel:
    def __init__(self, client: socket.socket, spid: int) -> None:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.packet_size = 4096
        self._socket = client
        self._spid = spid & 0xFFFF
        self._input = bytearray()
        self._poll = select.poll()
        self._poll.register(client, select.POLLIN)

    def receive(self) -> tuple[int, int, bytes]:
        """One whole message: its type, its packets' status bits and its payload."""
        parts, flags = [], 0
        while not flags & LAST_PACKET:
            kind, status, length, _, _ = HEADER.unpack(self._take(HEADER.size))
            parts.append(self._take(length - HEADER.size))
            flags |= status
        return kind, flags, b"".join(parts)

    def send(self, payload: bytes | bytearray, *, last: bool) -> None:
        room = self.packet_size - HEADER.size
        packets = bytearray()
        for number, start in enumerate(range(0, len(payload), room), 1):
            part = payload[start : start + room]
            status = last and start + room >= len(payload)
            packets += HEADER.pack(REPLY, status, HEADER.size + len(part), self._spid, number % 256)
            packets += part
        self._socket.sendall(packets)

    def wait(self, seconds: float) -> None:
        """Sleeps, unless the client cancels or hangs up."""
        deadline = time.monotonic() + seconds
        while True:
            left = max(deadline - time.monotonic(), 0)
            if self._input or self._poll.poll(min(left, 60) * 1000):
                self.receive()
                raise Cancelled
            if left <= 60:
                return

    def _take(self, size: int) -> bytearray:
        while len(self._input) < size:
            data = self._socket.recv(65536)
            if not data:
                raise ConnectionResetError
            self._input += data
        taken = self._input[:size]
        del self._input[:size]
        return taken
