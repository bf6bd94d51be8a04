"""A ledger at rediss://, where the build has hiredis's TLS library."""

import signal

import pytest

from tests.certificates import self_signed
from tests.clients import drivers
from tests.clients.budgeted import SPENT, failure, outcomes
from tests.processes import free_port

TWO = {"per": "run", "statements": 2}


@pytest.fixture
def serve(redis, tmp_path, monkeypatch):
    """Opens a TLS port with a trusted certificate for a name, and returns the port."""
    if b"libhiredis_ssl" not in drivers.shim("libcostfence-net.so").read_bytes():
        pytest.skip("built with a hiredis that has no TLS")

    def serving(name):
        pem = str(self_signed(tmp_path / "redis.pem", name))
        monkeypatch.setenv("SSL_CERT_FILE", pem)
        port = str(free_port())
        keys = ["tls-cert-file", pem, "tls-key-file", pem, "tls-auth-clients", "no"]
        assert redis.command("CONFIG", "SET", *keys, "tls-port", port) == ["OK"]
        return port

    return serving


@pytest.mark.parametrize("name", ["IP:127.0.0.1", "DNS:localhost"])
def test_a_budget_holds_over_one_connection(lite, redis, serve, name):
    lite.policy(f"rediss://{name.partition(':')[2]}:{serve(name)}", TWO)
    assert outcomes(lite.connect(), 3) == [0, 0, SPENT]
    assert redis.command("CLIENT", "KILL", "TYPE", "normal") == ["1"]
    assert outcomes(lite.connect(), 1) == [SPENT]


@pytest.mark.parametrize(
    ("host", "name", "trusted", "cause"),
    [
        ("127.0.0.1", "IP:127.0.0.1", False, "self-signed"),
        ("127.0.0.1", "DNS:localhost", True, "mismatch"),
        ("localhost", "IP:127.0.0.1", True, "mismatch"),
    ],
)
def test_a_wrong_certificate_gets_nothing(
    lite, redis, serve, monkeypatch, host, name, trusted, cause
):
    lite.policy(f"rediss://{host}:{serve(name)}", TWO)
    if not trusted:
        monkeypatch.delenv("SSL_CERT_FILE")
    message = failure(lite.connect())
    assert "certificate is refused" in message
    assert cause in message
    assert redis.command("DBSIZE") == ["0"]


def test_a_silent_server_is_not_waited_for(lite, redis, serve):
    lite.policy(f"rediss://127.0.0.1:{serve('IP:127.0.0.1')}", TWO | {"statements": 9})
    connection = lite.connect()
    assert outcomes(connection, 1) == [0]
    redis.process.send_signal(signal.SIGSTOP)
    for _ in ("a command", "a handshake"):
        assert "Redis does not answer" in failure(connection)
    redis.process.send_signal(signal.SIGCONT)
    assert outcomes(connection, 1) == [0]
