"""Runs costfence doctor."""

import json

from tests.clients.command import costfence


def doctor(string, **env):
    """Its lines by name, once the exit status has been seen to agree with them."""
    status, output, errors = costfence("doctor", "--json", "--connect", string, **env)
    assert errors == ""
    checks = json.loads(output)["checks"]
    assert status == any(check["status"] == "failed" for check in checks)
    assert all(check["fix"] for check in checks if check["status"] in ("failed", "warning"))
    return {check["name"]: check for check in checks}


def having(status, lines):
    return {name for name, line in lines.items() if line["status"] == status}
