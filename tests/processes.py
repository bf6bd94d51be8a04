"""Other people's programs, and servers that end when the tests do."""

import os
import socket
import subprocess
import time
from collections.abc import Sequence


def without_sanitizer() -> dict[str, str]:
    """The environment, less the runtime that is preloaded for Python and upsets other programs."""
    return {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def start_server(command: Sequence[str], port: int) -> subprocess.Popen[bytes]:
    """Returns once it listens on loopback. The kernel kills it when the calling thread ends."""
    process = subprocess.Popen(
        ["setpriv", "--pdeathsig", "KILL", *command],
        env=without_sanitizer(),
        stdout=subprocess.DEVNULL,
    )
    deadline = time.monotonic() + 30
    while process.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection(("127.0.0.1", port)).close()
            return process
        except ConnectionRefusedError:
            time.sleep(0.005)
    stop_server(process)
    raise RuntimeError(f"{command[0]} did not start")


def stop_server(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
