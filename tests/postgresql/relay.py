"""Stands between clients and a server on loopback, to count round trips and to slow them."""

import select
import socket
import threading
import time
from contextlib import suppress
from typing import Self


class Relay:
    def __init__(self, server_port: int, latency: float = 0) -> None:
        self._server_port = server_port
        self._latency = latency
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._trips: dict[socket.socket, int] = {}
        self.port: int = self._listener.getsockname()[1]

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        for each in (self._listener, *self._trips):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def round_trips(self) -> int:
        """How often a client has spoken first, or after the server."""
        return sum(list(self._trips.values()))

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self._trips[client] = 0
                threading.Thread(target=self._carry, args=[client], daemon=True).start()

    def _carry(self, client: socket.socket) -> None:
        address = ("127.0.0.1", self._server_port)
        with suppress(OSError), client, socket.create_connection(address) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            last = server
            while True:
                speaker = select.select([client, server], [], [])[0][0]
                if not (data := speaker.recv(1 << 16)):
                    return
                if speaker is client and last is server:
                    self._trips[client] += 1
                    time.sleep(self._latency)
                last = speaker
                (server if speaker is client else client).sendall(data)
