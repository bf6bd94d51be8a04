"""Audit events to calibrate from, and what costfence calibrate says of them."""

import itertools
import json

from tests.clients.command import costfence

serial = itertools.count()


def statement(cost, seconds=None, outcome="ok", **fields):
    common = {"v": 1, "id": f"a-{next(serial)}", "time": "2027-01-02T17:30:00.123Z"}
    check = common | {
        "event": "check",
        "mode": "observe",
        "engine": "sqlserver",
        "dsn": "shop",
        "sql": f"SELECT c{cost}",
        "fingerprint": str(cost),
        "kind": "read",
        "verdict": "allow",
        "cost": cost,
    }
    if seconds is None:
        return [check | {"mode": "enforce", "verdict": "refuse", "code": 90001} | fields]
    done = common | {"event": "done", "outcome": outcome, "elapsed_ms": seconds * 1000}
    return [check | fields, done]


def many(count, *arguments, **fields):
    return [event for _ in range(count) for event in statement(*arguments, **fields)]


def steady(scale=1, **fields):
    """Costs of 1 to 100, of which 20 takes two seconds."""
    return [e for cost in range(1, 101) for e in statement(cost * scale, cost / 10, **fields)]


def lines(events):
    return "".join(json.dumps(event) + "\n" for event in events).encode()


def text(events, *arguments):
    status, output, errors = costfence("calibrate", "-", *arguments, stdin=lines(events))
    assert (status, errors) == (0, "")
    return output


def answer(events, *arguments):
    return json.loads(text(events, "--json", *arguments))


def shop(events, *arguments):
    return answer(events, *arguments)["dsns"]["shop"]
