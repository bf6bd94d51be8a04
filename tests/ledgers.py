"""The two kinds of ledger, as fixtures: `ledger` is a policy's value for each in turn."""

import os
import subprocess

import pytest

from tests.processes import free_port, start_server, stop_server


class Redis:
    """A throwaway redis-server on loopback, which keeps its port when it is restarted."""

    def __init__(self, folder, password=None):
        self.folder = folder
        self.password = password
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"

    def start(self):
        options = {"bind": "127.0.0.1", "port": self.port, "dir": self.folder, "save": ""}
        options["requirepass"] = self.password or ""
        arguments = [word for key, value in options.items() for word in (f"--{key}", str(value))]
        self.process = start_server(["redis-server", *arguments], self.port)
        return self

    def stop(self):
        stop_server(self.process)

    def command(self, *words, database=0):
        """The lines of the reply."""
        login = ["--no-auth-warning", "-a", self.password] if self.password else []
        client = ["redis-cli", "-h", "127.0.0.1", "-p", str(self.port), "-n", str(database), *login]
        environment = {"PATH": os.environ["PATH"]}
        return subprocess.check_output([*client, *words], env=environment, text=True).splitlines()


@pytest.fixture
def redis(tmp_path):
    server = Redis(tmp_path).start()
    yield server
    server.stop()


@pytest.fixture(params=["sqlite", "redis"])
def ledger(request, tmp_path):
    if request.param == "redis":
        return request.getfixturevalue("redis").url
    return str(tmp_path / "ledger.db")
