"""A throwaway PostgreSQL cluster on loopback, whether or not this runs as root."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex


@dataclass(frozen=True)
class Cluster:
    port: int
    password: str  # of the superuser, postgres
    folder: Path  # holds server.log

    def address(self, database: str = "postgres", user: str = "postgres") -> str:
        """The keys of a connection string. Other users are expected to share the password."""
        return (
            f"Server=127.0.0.1;Port={self.port};Database={database};UID={user};PWD={self.password}"
        )


def program(name: str) -> str:
    """Debian keeps the server's programs off the path."""
    installed = Path("/usr/lib/postgresql").glob(f"*/bin/{name}")
    newest = max(installed, key=lambda path: float(path.parts[-3]), default=None)
    return str(newest or name)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def cluster() -> Iterator[Cluster]:
    owner = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    with tempfile.TemporaryDirectory(prefix="costfence-postgresql-") as name:
        running = Cluster(free_port(), token_hex(12), Path(name))
        (running.folder / "password").write_text(running.password)
        if owner:
            for path in (running.folder, running.folder / "password"):
                shutil.chown(path, owner)

        def run(command: str, *arguments: str) -> None:
            subprocess.run(
                [program(command), "-D", "data", *arguments],
                cwd=name,
                user=owner,
                env=environment,
                stdout=subprocess.DEVNULL,
                check=True,
            )

        login = ("-U", "postgres", "--pwfile=password", "-A", "md5")
        run("initdb", *login, "-E", "UTF8", "--locale=C", "--no-sync")
        settings = (
            f"-p {running.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= "
            "-c fsync=off -c autovacuum=off"
        )
        run("pg_ctl", "-l", "server.log", "-o", settings, "start")
        try:
            yield running
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
