"""One test's own DSNs, driver entries and policy file."""

import itertools
import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pyodbc
import sqlalchemy

from tests.clients import odbc, shop
from tests.clients.drivers import Driver, write_ini

# unixODBC remembers each key that it reads for 20 seconds, so no section's name is used twice.
serial = itertools.count(1)


def parse_string(string: str) -> dict[str, str]:
    pairs = re.findall(r"([^=;]+)=\s*(\{(?:[^}]|}})*}|[^;]*)", string)
    return {key.strip().lower(): value for key, value in pairs}


def join_string(keys: dict[str, str]) -> str:
    return ";".join(f"{key}={value}" for key, value in keys.items())


class Sandbox:
    def __init__(
        self, driver: Driver, ini_folder: Path, folder: Path, keys: dict[str, str], login: str
    ) -> None:
        self.driver = driver
        self.ini_folder = ini_folder
        self.folder = folder
        self.keys = keys
        self.login = login
        self.cleanup = ExitStack()
        self.policy_file = folder / "policy.yaml"
        self.drivers: dict[str, dict[str, object]] = {driver.name: {"Driver": driver.library}}
        self._dsns: dict[str, dict[str, object]] = {}
        self.limit(shop.LIMIT)
        self.twin = self.add_twin()
        self.dsn = self.add_dsn(self.twin)
        self.guarded = self.by_dsn(self.dsn)
        self.bare = self.by_dsn(self.add_dsn(driver.name))

    def write_policy(self, content: str | bytes) -> None:
        """Saves by renaming, as editors do, so that no reader sees half a file."""
        draft = self.folder / "draft"
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(self.policy_file)

    def policy(self, **settings: object) -> None:
        """The defaults: these settings, with the shop's limit. None leaves a key out."""
        settings = {"max_cost": shop.LIMIT, **settings}
        defaults = {key: value for key, value in settings.items() if value is not None}
        self.write_policy(json.dumps({"defaults": defaults}))

    def limit(self, max_cost: float, cache_seconds: float = 0) -> None:
        self.policy(max_cost=max_cost, cache_seconds=cache_seconds)

    def add_twin(self, **keys: object) -> str:
        """A CostFence entry in odbcinst.ini."""
        name = f"CostFence {next(serial)}"
        self.drivers[name] = {
            "Driver": self.driver.shim,
            "Target": self.driver.name,
            "PolicyFile": self.policy_file,
            **keys,
        }
        self.save()
        return name

    def add_dsn(self, driver: object, **keys: object) -> str:
        name = f"shop{next(serial)}"
        self._dsns[name] = {"Driver": driver, **self.keys, **keys}
        self.save()
        return name

    def save(self) -> None:
        write_ini(self.ini_folder / "odbcinst.ini", self.drivers)
        write_ini(self.ini_folder / "odbc.ini", self._dsns)

    def by_dsn(self, dsn: str) -> str:
        return f"DSN={dsn};{self.login}"

    def by_driver(self, driver: object) -> str:
        return f"Driver={{{driver}}};{join_string(self.keys)};{self.login}"

    def credentials(self) -> tuple[str, str]:
        keys = parse_string(self.login)
        return keys["uid"], re.sub(r"^\{(.*)}$", lambda m: m[1].replace("}}", "}"), keys["pwd"])

    def connect(self, string: str | None = None, *, autocommit: bool = True) -> pyodbc.Connection:
        connection = pyodbc.connect(string or self.guarded, autocommit=autocommit)
        self.cleanup.callback(lambda: connection.closed or connection.close())
        return connection

    def engine(self, string: str | None = None, **options: object) -> sqlalchemy.Engine:
        url = sqlalchemy.URL.create("mssql+pyodbc", query={"odbc_connect": string or self.guarded})
        engine = sqlalchemy.create_engine(url, **options)
        self.cleanup.callback(engine.dispose)
        return engine

    def handle(self, version: int = 380) -> odbc.Connection:
        """A C API connection that is not yet connected."""
        connection = odbc.Connection(version)
        self.cleanup.callback(connection.close)
        return connection

    def statement(self, string: str | None = None) -> odbc.Statement:
        return self.handle().connect(string or self.guarded).statement()

    def connect_error(self, string: str | None = None) -> str:
        connection = self.handle()
        assert connection.try_connect(string or self.guarded) == odbc.ERROR
        return connection.diagnostics()[0].message

    def python(self, code: str, *arguments: str, **env: str) -> subprocess.CompletedProcess[str]:
        """Runs a program in a process of its own, which must succeed."""
        command = [sys.executable, "-c", code, *arguments]
        result = subprocess.run(
            command, env=os.environ | env, capture_output=True, text=True, timeout=30
        )
        assert result.returncode == 0, result.stderr
        return result
