"""A throwaway PostgreSQL cluster on loopback, whether or not this runs as root."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from typing import Any

from tests.processes import free_port, without_sanitizer

# Waits for the end of its input, which comes even if this process crashes, and then clears up.
KEEPER = 'read -r _; [ -e data/postmaster.pid ] && "$0" -D data -m immediate stop; rm -rf "$1"'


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


@contextmanager
def cluster() -> Iterator[Cluster]:
    owner = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    folder = Path(tempfile.mkdtemp(prefix="costfence-postgresql-"))
    running = Cluster(free_port(), token_hex(12), folder)
    (folder / "password").write_text(running.password)
    if owner:
        for path in (folder, folder / "password"):
            shutil.chown(path, owner)
    as_owner: dict[str, Any] = {
        "cwd": folder,
        "user": owner,
        "env": without_sanitizer(),
        "stdout": subprocess.DEVNULL,
    }

    def run(command: str, *arguments: str) -> None:
        subprocess.run([program(command), "-D", "data", *arguments], check=True, **as_owner)

    keeper = ["sh", "-c", KEEPER, program("pg_ctl"), str(folder)]
    # In a session of its own, it is spared by a signal to this process's group.
    with subprocess.Popen(keeper, stdin=subprocess.PIPE, start_new_session=True, **as_owner):
        login = ("-U", "postgres", "--pwfile=password", "-A", "md5")
        run("initdb", *login, "-E", "UTF8", "--locale=C", "--no-sync")
        settings = (
            f"-p {running.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= "
            "-c fsync=off -c autovacuum=off"
        )
        run("pg_ctl", "-l", "server.log", "-o", settings, "start")
        yield running
