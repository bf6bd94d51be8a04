"""What the server saw."""

import re
from dataclasses import dataclass, field
from typing import Literal

CATALOG_MARK = "/* costfence catalog */"

Kind = Literal[
    "batch", "rpc", "planned", "ran", "cancelled", "begin", "commit", "rollback", "reset"
]


@dataclass(frozen=True)
class Event:
    """A request ("batch", "rpc"), what became of one statement, or a change of state."""

    kind: Kind
    connection: int
    text: str
    parameters: tuple[object, ...]
    database: str


@dataclass
class Connection:
    id: int
    login: str = ""
    application: str = ""
    access_token: str | None = None
    round_trips: int = 0
    used_showplan: bool = False
    open: bool = True


@dataclass
class Record:
    events: list[Event] = field(default_factory=list)
    connections: dict[int, Connection] = field(default_factory=dict)

    def find(self, kind: Kind, pattern: str = "") -> list[Event]:
        search = re.compile(pattern, re.IGNORECASE | re.DOTALL).search
        return [event for event in self.events if event.kind == kind and search(event.text)]

    def planned(self, pattern: str = "") -> list[Event]:
        return self.find("planned", pattern)

    def ran(self, pattern: str = "") -> list[Event]:
        """A look at the catalog names a table, but is not a statement on it: ask for "catalog"."""
        events = self.find("ran", pattern)
        if not pattern or "catalog" in pattern:
            return events
        return [event for event in events if not event.text.startswith(CATALOG_MARK)]
