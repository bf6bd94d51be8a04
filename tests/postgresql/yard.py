"""A small database in which whatever runs leaves a trace."""

from contextlib import closing
from secrets import token_hex

import pyodbc
import pytest

from tests.clients.checks import eventually

# Far over the limit, yet quick if it does run. A sequence keeps its count through a rollback.
HEAVY = "SELECT max(nextval('runs')) FROM big a, big b WHERE a.n + b.n = 2"
CROSS_JOIN = "SELECT count(*) AS n FROM public.big a, public.big b"
PROTOCOLS = ["", "Protocol=7.4-0", "Protocol=7.4-1", "Protocol=7.4-2"]
OPTIONS = ["", "UseDeclareFetch=1;Fetch=2", "UseServerSidePrepare=0", "ANSI"]

SCHEMA = f"""
CREATE TABLE big AS SELECT n FROM generate_series(1, 1000) n;
CREATE TABLE small AS SELECT 1 AS n;
CREATE TABLE notes (id int PRIMARY KEY, note text);
CREATE SEQUENCE runs;
CREATE SCHEMA costly;
CREATE VIEW costly.small AS {CROSS_JOIN};
CREATE SCHEMA AUTHORIZATION yard_agent;
CREATE VIEW yard_agent.small AS {CROSS_JOIN};
GRANT SELECT ON ALL TABLES IN SCHEMA public, yard_agent TO yard_agent;
CREATE PROCEDURE work() LANGUAGE sql AS $$SELECT nextval('runs')$$;
ANALYZE big, small
"""


class Yard:
    def __init__(self, postgres, fence, name):
        self.postgres, self.fence, self.name = postgres, fence, name
        self.admin = fence.connect(fence.bare(postgres.address(name)))

    def connect(self, options="", autocommit=True, user="postgres", guarded=True):
        keys = self.postgres.address(self.name, user)
        if options != "ANSI":
            string = self.fence.guarded if guarded else self.fence.bare
            return self.fence.connect(string(f"{keys};{options}"), autocommit)
        if guarded:
            string = self.fence.guarded(keys, "psqlodbca.so", "libcostfencea.so")
        else:
            string = self.fence.bare(keys, "psqlodbca.so")
        connection = self.fence.connect(string, autocommit)
        connection.setencoding("utf-8")
        for kind in (pyodbc.SQL_CHAR, pyodbc.SQL_WCHAR):
            connection.setdecoding(kind, "utf-8", ctype=pyodbc.SQL_CHAR)
        return connection

    def runs(self):
        return self.admin.execute("SELECT coalesce(pg_sequence_last_value('runs'), 0)").fetchval()

    def notes(self):
        return [row.id for row in self.admin.execute("SELECT id FROM notes ORDER BY id")]

    def side_connections(self):
        return self.admin.execute(
            "SELECT pid, state FROM pg_stat_activity WHERE datname = current_database() "
            "AND pid <> pg_backend_pid() AND query LIKE '%pg_advisory_unlock_all%'"
        ).fetchall()


@pytest.fixture
def yard(postgres, fence):
    name = f"yard_{token_hex(4)}"
    string = fence.bare(postgres.address())
    with closing(pyodbc.connect(string, autocommit=True)) as admin:
        if not admin.execute("SELECT 1 FROM pg_roles WHERE rolname = 'yard_agent'").fetchall():
            admin.execute(f"CREATE ROLE yard_agent LOGIN PASSWORD '{postgres.password}'")
        admin.execute(f"CREATE DATABASE {name}")
        made = Yard(postgres, fence, name)
        made.admin.execute(SCHEMA)
        yield made
        # Left to FORCE, this takes a tenth of a second.
        end = f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"
        eventually(lambda: not admin.execute(end).fetchall())
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
