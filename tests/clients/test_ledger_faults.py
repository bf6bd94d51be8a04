"""The ledger when things go wrong, and what it keeps."""

import signal
import sqlite3
import time
from contextlib import closing

import pytest

from tests.clients import drivers
from tests.clients.budgeted import QUERY, SPENT, failure, outcomes
from tests.clients.checks import refusal
from tests.ledgers import Redis

PLENTY = {"per": "run", "statements": 1_000_000}


def on_file(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(sql).fetchall()


def test_a_killed_process_loses_no_spend(lite, ledger):
    lite.policy(ledger, PLENTY)
    ran, kills = 0, 4
    for _ in range(kills):
        victim = lite.start("while attempt(): print()")
        ran += sum(victim.stdout.readline() == "\n" for _ in range(50))
        victim.kill()
        ran += victim.stdout.read().count("\n")
    lite.policy(ledger, {"per": "run", "statements": 1})
    message = refusal(lite.connect().cursor(), QUERY, native=SPENT)
    spent = int(message.partition("Cause: ")[2].split()[0])
    assert 50 * kills <= ran <= spent <= ran + kills


def test_a_forked_child_shares_the_budget(lite, ledger):
    lite.policy(ledger, {"per": "run", "statements": 101})
    program = lite.start("""
assert attempt()
child = os.fork()
inherited, connection = connection, pyodbc.connect(sys.argv[1], autocommit=True)
os.write(1, b"%d " % sum(attempt() for _ in range(80)))
if child == 0:
    os._exit(0)
assert os.wait()[1] == 0
""")
    counts = [int(count) for count in program.communicate()[0].split()]
    assert (program.returncode, len(counts), sum(counts)) == (0, 2, 100)


def test_redis_may_go_away_and_come_back(lite, redis):
    lite.policy(redis.url, {"per": "run", "statements": 2})
    connection = lite.connect()
    assert outcomes(connection, 1) == [0]
    redis.command("SAVE")
    redis.stop()
    redis.start()
    assert outcomes(connection, 2) == [0, SPENT]
    redis.stop()
    assert "Redis does not answer" in failure(connection)
    for sql in ("BEGIN", "SELECT 1", "COMMIT"):
        assert outcomes(connection, 1, sql) == [0]
    redis.start()
    assert outcomes(connection, 2) == [0, SPENT]


def test_a_silent_redis_is_not_waited_for(lite, redis):
    lite.policy(redis.url, PLENTY)
    connection = lite.connect()
    redis.process.send_signal(signal.SIGSTOP)
    assert "Redis does not answer" in failure(connection)
    redis.process.send_signal(signal.SIGCONT)
    assert outcomes(connection, 1) == [0]


def test_the_url_gives_password_and_database_and_is_never_shown(lite, tmp_path, monkeypatch):
    server = Redis(tmp_path, password="p@ss/hunter2").start()
    lite.cleanup.callback(server.stop)
    monkeypatch.setenv("COSTFENCE_LOG", str(tmp_path / "log"))
    address = f"127.0.0.1:{server.port}"
    lite.policy(f"redis://:p%40ss%2Fhunter2@{address}/3", PLENTY)
    assert outcomes(lite.connect(), 1) == [0]
    assert (server.command("DBSIZE"), server.command("DBSIZE", database=3)) == (["0"], ["2"])
    has_tls = b"libhiredis_ssl" in drivers.shim("libcostfence-net.so").read_bytes()
    for url, cause in [
        (f"redis://:hunter2@{address}", "WRONGPASS"),
        (f"redis://:hunter2@{address}x", "URL"),
        (f"redis://:p%40ss%2Fhunter2@{address}/99", "out of range"),
        (f"rediss://:hunter2@{address}", "does not answer" if has_tls else "with TLS"),
    ]:
        lite.policy(url, PLENTY, audit=str(tmp_path / "audit"))
        message = failure(lite.connect())
        assert cause in message
        assert "hunter2" not in message + (tmp_path / "audit").read_text()


def test_a_statement_takes_two_round_trips_to_redis_at_most(lite, redis):
    def trips(*budgets):
        lite.policy(redis.url, *budgets)
        connection = lite.connect()
        redis.command("CONFIG", "SET", "slowlog-log-slower-than", "0")
        redis.command("CONFIG", "SET", "slowlog-max-len", "999")
        redis.command("SLOWLOG", "RESET")
        for _ in range(10):
            assert connection.execute(QUERY).fetchall()
        # Commands that a script runs have no address, and SLOWLOG RESET has one.
        return sum(line.startswith("127.0.0.1:") for line in redis.command("SLOWLOG", "GET", "999"))

    assert trips(PLENTY) == 10 + 1
    assert trips(PLENTY, {"per": "1h", "tokens": 999}, {"per": "1d", "seconds": 99}) == 20 + 1


def test_a_newer_format_on_redis_is_left_alone(lite, redis):
    redis.command("SET", "{costfence}:format", "2")
    lite.policy(redis.url, PLENTY)
    assert "format 2" in failure(lite.connect())
    assert redis.command("DBSIZE") == ["1"]


def test_a_file_that_is_no_ledger_of_this_release_is_left_alone(lite, tmp_path):
    newer, foreign, text = (tmp_path / name for name in ("newer", "foreign", "text"))
    on_file(newer, "CREATE TABLE counters (n)")
    on_file(newer, "PRAGMA application_id = 0x43464C47")
    on_file(newer, "PRAGMA user_version = 2")
    on_file(foreign, "CREATE TABLE orders (n)")
    text.write_text("notes\n" * 100)
    for path, cause in [(newer, "format 2"), (foreign, "another program"), (text, "not a data")]:
        before = path.read_bytes()
        lite.policy(path, PLENTY)
        assert cause in failure(lite.connect())
        assert path.read_bytes() == before


def test_a_file_may_be_out_of_reach_for_a_while(lite, tmp_path):
    path = tmp_path / "later" / "ledger.db"
    lite.policy(path, {"per": "run", "statements": 1})
    connection = lite.connect()
    assert str(path) in failure(connection)
    path.parent.mkdir()
    assert outcomes(connection, 2) == [0, SPENT]
    assert path.stat().st_mode & 0o007 == 0
    with closing(sqlite3.connect(path)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert "locked" in failure(connection)
    assert outcomes(connection, 1) == [SPENT]
    path.unlink()
    assert outcomes(connection, 2) == [0, SPENT]


def test_a_file_prunes_itself(lite, tmp_path):
    path = tmp_path / "ledger.db"
    lite.policy(path, PLENTY)
    assert lite.start("assert attempt()").wait() == 0
    on_file(path, f"INSERT INTO counters VALUES ('old', 'cost', 1, {int(time.time()) - 1})")
    assert outcomes(lite.connect(), 1) == [0]
    assert on_file(path, "SELECT name, value FROM counters") == [("statements", 2)]


def test_every_account_on_redis_expires(lite, redis):
    lite.policy(redis.url, PLENTY, {"per": "1h", "statements": 9})
    assert outcomes(lite.connect(), 1) == [0]
    keys = redis.command("KEYS", "{costfence}:account:*")
    period, run = sorted(int(redis.command("TTL", key)[0]) for key in keys)
    assert 3500 < period <= 7200
    assert run == pytest.approx(30 * 24 * 3600, abs=100)


@pytest.mark.parametrize("budgets", [[], [PLENTY]], ids=["no budget", "budget"])
def test_nothing_is_opened_or_loaded_without_need(lite, tmp_path, budgets):
    lite.policy(tmp_path / "ledger.db", *budgets)
    maps = lite.start("assert attempt(); print(open('/proc/self/maps').read())").communicate()[0]
    assert "libcostfencea" in maps
    assert "libcurl" not in maps
    assert "libhiredis" not in maps
    assert (tmp_path / "ledger.db").exists() == bool(budgets)
