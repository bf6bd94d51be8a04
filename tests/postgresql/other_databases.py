"""SQLite and MariaDB, which stand for the databases that have no engine."""

import getpass

import pytest

from tests.processes import free_port, start_server, stop_server

ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) "


@pytest.fixture(scope="session")
def mariadb(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("mariadb"), free_port()
    (folder / "shop").mkdir()
    command = ["/usr/sbin/mariadbd", "--no-defaults", f"--datadir={folder}", f"--port={port}"]
    command += ["--bind-address=127.0.0.1", f"--socket={folder}/socket", "--skip-grant-tables"]
    command += [f"--user={getpass.getuser()}", "--innodb-log-file-size=4M", "--log-error=log"]
    server = start_server(command, port)
    yield f"Server=127.0.0.1;Port={port};Database=shop;UID=root"
    stop_server(server)


class Target:
    def __init__(self, fence, keys, library, shim, slow_read, slow_write):
        self.bare = fence.bare(keys, library)
        self.guarded = fence.guarded(keys, library, shim)
        self.slow_read, self.slow_write = slow_read, slow_write
        self.is_sqlite = "sqlite" in library


@pytest.fixture(params=["sqlite", "mariadb"])
def target(request, fence, tmp_path):
    fence.policy(engine="none", max_seconds=0.5)
    if request.param == "sqlite":
        slow = ENDLESS + "SELECT count(*) FROM r"
        keys = f"Database={tmp_path}/shop.db"
        found = Target(
            fence, keys, "libsqlite3odbc.so", "libcostfencea.so", slow, f"INSERT INTO t {slow}"
        )
    else:
        slow = "SELECT BENCHMARK(1e12, MD5('x'))"  # reports success when it is cancelled
        keys = request.getfixturevalue("mariadb")
        write = "INSERT INTO t SELECT SLEEP(50) FROM t"
        found = Target(fence, keys, "libmaodbc.so", "libcostfence.so", slow, write)
    bare = fence.connect(found.bare)
    bare.execute("DROP TABLE IF EXISTS t")
    bare.execute("CREATE TABLE t (n INTEGER)")
    bare.execute("INSERT INTO t VALUES (1)")
    return found


def committed(fence, target):
    return [n for (n,) in fence.connect(target.bare).execute("SELECT n FROM t ORDER BY n")]
