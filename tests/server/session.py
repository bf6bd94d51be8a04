"""One client connection, request by request."""

import socket
import time
from contextlib import suppress

from . import wire
from .batch import Batch, begin, end_transaction
from .login import log_in, prelogin
from .reply import ATTENTION, DONE, FAILED, Reply
from .rpc import Procedures
from .state import Server, SqlError
from .wire import Cancelled, Channel, Reader, from_utf16

BEGIN, COMMIT, ROLLBACK = 5, 7, 8
ISOLATION = (
    "",
    "READ_UNCOMMITTED",
    "READ_COMMITTED",
    "REPEATABLE_READ",
    "SERIALIZABLE",
    "SNAPSHOT",
)


class Session:
    def __init__(self, client: socket.socket, server: Server) -> None:
        self.client = client
        self.server = server
        self.state = server.admit(client)
        self.channel = Channel(client, self.state.connection.id)
        self.procedures = Procedures(self.state)
        self.home_database = self.state.database

    def serve(self) -> None:
        try:
            with suppress(OSError):
                while True:
                    self.answer(*self.channel.receive())
        finally:
            self.state.release_locks()
            self.state.connection.open = False
            del self.server.sockets[self.state.connection.id]
            self.client.close()

    def answer(self, kind: int, flags: int, request: bytes) -> None:
        self.state.connection.round_trips += 1
        if self.server.options.latency:
            time.sleep(self.server.options.latency)
        if kind == wire.PRELOGIN:
            self.channel.send(prelogin(), last=True)
            return
        reply = Reply(self.channel)
        try:
            if flags & wire.IGNORE:  # the client gave up while sending
                reply.done(FAILED)
            else:
                if flags & wire.RESET_CONNECTION:
                    self.reset(reply)
                self.dispatch(kind, request, reply)
        except SqlError as failure:
            reply.fail(failure.error)
        except Cancelled:
            self.cancelled(reply)
        reply.finish()

    def dispatch(self, kind: int, request: bytes, reply: Reply) -> None:
        if kind == wire.LOGIN:
            log_in(request, self.state, reply)
            self.home_database = self.state.database
            return
        if kind == wire.ATTENTION:
            reply.done(ATTENTION)
            return
        body = Reader(request, int.from_bytes(request[:4], "little"))  # past ALL_HEADERS
        if kind == wire.BATCH:
            sql = from_utf16(body.rest())
            self.state.note("batch", sql)
            Batch(sql, self.state, reply, {}).answer()
        elif kind == wire.RPC:
            self.procedures.answer(body, reply)
        elif kind == wire.TRANSACTION:
            self.transaction(body, reply)
        else:
            raise ValueError(f"packet type {kind} is not supported")

    def transaction(self, request: Reader, reply: Reply) -> None:
        action = request.number(2)
        if action in (COMMIT, ROLLBACK):
            request.name()
            if self.state.transaction_depth:
                end_transaction(self.state, reply, "commit" if action == COMMIT else "rollback")
            if not request.number(1) & 1:  # no new transaction follows
                return
        if level := ISOLATION[request.number(1)]:
            self.state.settings["ISOLATION"] = level
        begin(self.state, reply)

    def cancelled(self, reply: Reply) -> None:
        state = self.state
        state.note("cancelled")
        aborts = state.is_on("XACT_ABORT") or self.server.options.cancel_always_rolls_back
        if aborts and state.transaction_depth:
            end_transaction(state, reply, "rollback")
        # Without a failed DONE first, Microsoft's driver reports success.
        reply.done_token = DONE
        reply.done(FAILED)
        reply.done(ATTENTION)

    def reset(self, reply: Reply) -> None:
        state = self.state
        state.note("reset")
        if state.transaction_depth:
            end_transaction(state, reply, "rollback")
        state.settings = {k: v for k, v in state.settings.items() if k == "ISOLATION"}
        state.temp_tables.clear()
        state.database = self.home_database
        reply.change(18, b"")
