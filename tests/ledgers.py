"""The two kinds of ledger, as fixtures: `ledger` is a policy's value for each in turn."""

import os
import socket
import subprocess
import time

import pytest


class Redis:
    """A throwaway redis-server on loopback, which keeps its port when it is restarted."""

    def __init__(self, folder, password=None):
        self.folder = folder
        self.password = password
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}"

    def start(self):
        options = {"bind": "127.0.0.1", "port": self.port, "dir": self.folder, "save": ""}
        options["requirepass"] = self.password or ""
        arguments = [word for key, value in options.items() for word in (f"--{key}", str(value))]
        # A sanitizer's runtime clashes with the server's allocator.
        environment = {key: value for key, value in os.environ.items() if key != "LD_PRELOAD"}
        self.process = subprocess.Popen(
            ["redis-server", *arguments], env=environment, stdout=subprocess.DEVNULL
        )
        deadline = time.monotonic() + 20
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                socket.create_connection(("127.0.0.1", self.port)).close()
                return self
            except ConnectionRefusedError:
                time.sleep(0.005)
        self.stop()
        raise RuntimeError("redis-server did not start")

    def stop(self):
        self.process.kill()
        self.process.wait()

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
