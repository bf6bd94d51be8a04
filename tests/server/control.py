"""The test's end of the server, which has its own process since drivers may hold the GIL."""

import pickle
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from .record import Record
from .script import Options, Rule


class StandIn:
    host = "127.0.0.1"

    def __init__(self, *rules: Rule) -> None:
        self._lock = threading.Lock()
        self._process = subprocess.Popen(
            [sys.executable, "-m", "tests.server"],
            cwd=Path(__file__).parents[2],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.restart()
        self.add(*rules)

    def restart(self) -> None:
        """Drops every connection, forgets everything and moves to a port not used before."""
        self._options = Options()
        self.port: int = self._call("restart")

    def add(self, *rules: Rule) -> None:
        """Among these rules the first match wins, and all of them outrank earlier ones."""
        self._call("add", rules)

    def configure(self, **options: Any) -> None:
        """Changes the named fields of Options."""
        self._options = replace(self._options, **options)
        self._call("configure", self._options)

    def kill(self, connection: int) -> None:
        self._call("kill", connection)

    def record(self) -> Record:
        record: Record = self._call("snapshot")
        return record

    def close(self) -> None:
        self._process.terminate()
        self._process.communicate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, command: str, *arguments: object) -> Any:
        assert self._process.stdin
        assert self._process.stdout
        with self._lock:
            pickle.dump((command, arguments), self._process.stdin)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        if isinstance(answer, Exception):
            raise answer
        return answer
