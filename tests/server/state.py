"""What connections share, and what each keeps to itself."""

import itertools
import re
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from .record import Connection, Event, Kind, Record
from .script import Error, Options, Rule


class SqlError(Exception):
    """Ends the batch with this error."""

    def __init__(self, error: Error) -> None:
        self.error = error


@dataclass
class LiveRule:
    rule: Rule
    pattern: re.Pattern[str]
    uses: int = 0


class Server:
    def __init__(self) -> None:
        self.options = Options()
        self.record = Record()
        self.sockets: dict[int, socket.socket] = {}
        self.schema_locks: dict[str, int] = {}  # table: the connection with uncommitted DDL on it
        self.lock = threading.Lock()
        self._rules: list[LiveRule] = []
        self._ids = itertools.count(51)

    def add(self, rules: Sequence[Rule]) -> None:
        added = [LiveRule(rule, re.compile(rule.pattern, re.I | re.S)) for rule in rules]
        self._rules = added + self._rules

    def configure(self, options: Options) -> None:
        self.options = options

    def kill(self, connection: int) -> None:
        with suppress(KeyError, OSError):
            self.sockets[connection].shutdown(socket.SHUT_RDWR)

    def snapshot(self) -> Record:
        return Record(self.record.events.copy(), self.record.connections.copy())

    def admit(self, client: socket.socket) -> "State":
        connection = Connection(next(self._ids))
        self.sockets[connection.id] = client
        self.record.connections[connection.id] = connection
        return State(self, connection)

    def match(self, text: str, state: "State", *, use: bool = True) -> Rule | None:
        for live in self._rules:
            if live.pattern.search(text) and state.satisfies(live.rule):
                with self.lock:
                    if live.uses != live.rule.times:
                        live.uses += use
                        return live.rule
        return None


@dataclass
class State:
    server: Server
    connection: Connection
    database: str = "shop"
    settings: dict[str, str] = field(default_factory=dict)  # only those changed by SET
    temp_tables: set[str] = field(default_factory=set)
    transaction_depth: int = 0

    def is_on(self, setting: str) -> bool:
        return self.settings.get(setting) == "ON"

    def satisfies(self, rule: Rule) -> bool:
        if rule.setting:
            name, _, value = rule.setting.upper().rpartition(" ")
            if self.settings.get(name) != value:
                return False
        login = self.connection.login
        return rule.database in (None, self.database) and rule.login in (None, login)

    def note(self, kind: Kind, text: str = "", parameters: Sequence[object] = ()) -> None:
        if self.server.options.recording:
            event = Event(kind, self.connection.id, text, tuple(parameters), self.database)
            self.server.record.events.append(event)

    def release_locks(self) -> None:
        for table, holder in self.server.schema_locks.copy().items():
            if holder == self.connection.id:
                del self.server.schema_locks[table]
