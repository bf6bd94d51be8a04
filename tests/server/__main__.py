"""The server's process: obeys the StandIn that started it, until that goes away."""

import pickle
import re
import socket
import sys
import threading
from contextlib import suppress

from .session import Session
from .state import Server


def accept(listener: socket.socket, server: Server) -> None:
    with listener, suppress(OSError):
        while True:
            client, _ = listener.accept()
            threading.Thread(target=Session(client, server).serve, daemon=True).start()


def listen(used_ports: set[int]) -> socket.socket:
    """Clients pool connections by address, so a fresh server needs a fresh port."""
    while True:
        listener = socket.create_server(("127.0.0.1", 0), backlog=512)
        port = listener.getsockname()[1]
        if port not in used_ports:
            used_ports.add(port)
            return listener
        listener.close()


def main() -> None:
    used_ports: set[int] = set()
    server = Server()
    listener = None
    while True:
        command, arguments = pickle.load(sys.stdin.buffer)
        if command == "restart":
            if listener:
                listener.shutdown(socket.SHUT_RDWR)
            for connection in list(server.sockets):
                server.kill(connection)
            server, listener = Server(), listen(used_ports)
            threading.Thread(target=accept, args=(listener, server), daemon=True).start()
            answer = listener.getsockname()[1]
        else:
            try:
                answer = getattr(server, command)(*arguments)
            except re.error as error:
                answer = error
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


with suppress(EOFError, KeyboardInterrupt):
    main()
