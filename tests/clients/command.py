"""Runs the costfence command."""

import os
import subprocess

from tests.clients.drivers import BUILD

COMMAND = BUILD / "bin" / "costfence"


def costfence(*arguments, stdin=b"", **env):
    result = subprocess.run(
        [COMMAND, *arguments], input=stdin, env=os.environ | env, capture_output=True, timeout=30
    )
    return result.returncode, result.stdout.decode(), result.stderr.decode()


def failure(*arguments, **keywords):
    status, output, errors = costfence(*arguments, **keywords)
    assert (status, output) == (2, "")
    return errors
