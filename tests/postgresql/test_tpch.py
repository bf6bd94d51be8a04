"""TPC-H on a real optimizer: right queries are untouched, and mistaken ones get true advice."""

import json
import subprocess
import sysconfig
import tomllib
from collections import Counter
from pathlib import Path

import pyodbc
import pytest

from tests.clients.command import costfence
from tests.postgresql.cluster import program
from tests.processes import without_sanitizer

DATA = Path(__file__).parent / "tpch"
LIMIT = 3500  # a little less than one scan of orders

QUERIES = (DATA / "queries.sql").read_text().split(";")[:-1]
SETS = {path.stem: tomllib.loads(path.read_text()) for path in sorted(DATA.glob("*.toml"))}
MISTAKES = {name: case for cases in SETS.values() for name, case in cases.items()}
REWRITTEN = [name for name, case in MISTAKES.items() if case.keys() & {"replace", "by"}]


@pytest.fixture(scope="module")
def tpch(postgres, tmp_path_factory):
    """The keys of a connection string."""
    folder = tmp_path_factory.mktemp("tpch")
    environment = without_sanitizer() | {"PGPASSWORD": postgres.password}

    def run(*command):
        subprocess.run(command, cwd=folder, env=environment, check=True)

    psql = (program("psql"), "-qX", "-vON_ERROR_STOP=1", "-h127.0.0.1", f"-p{postgres.port}")
    run(Path(sysconfig.get_path("scripts")) / "tpchgen-cli", "csv", "-s", "0.1")
    run(*psql, "-Upostgres", "-c", "CREATE DATABASE tpch")
    run(*psql, "-Upostgres", "-c", "ALTER DATABASE tpch SET jit = off")
    run(*psql, "-Upostgres", "-f", DATA / "load.sql", "tpch")
    for table in folder.glob("*.csv"):
        table.unlink()
    return postgres.address("tpch")


@pytest.fixture
def explain(tpch, fence):
    fence.policy(max_cost=LIMIT)

    def explained(sql):
        _, output, errors = costfence("explain", "--json", "--connect", fence.guarded(tpch), sql)
        assert errors == ""
        return json.loads(output)

    return explained


def rows(connection, sql):
    return [tuple(row) for row in connection.execute(sql).fetchall()]


def advice(answer):
    first = answer["findings"][0]
    return f"{first['cause']}. Fix: {first['fix']}"


@pytest.mark.parametrize("number", range(1, 23))
def test_a_benchmark_query_is_untouched(tpch, fence, number):
    fence.policy(max_cost=1e7)
    bare = fence.connect(fence.bare(tpch)).execute(QUERIES[number - 1])
    guarded = fence.connect(fence.guarded(tpch)).execute(QUERIES[number - 1])
    assert guarded.description == bare.description
    expected = bare.fetchall()
    assert expected[0][0] is not None
    assert guarded.fetchall() == expected


@pytest.mark.parametrize("name", MISTAKES)
def test_the_first_finding(explain, name):
    case = MISTAKES[name]
    answer = explain(case["sql"])
    assert answer["verdict"] == ("leash" if case["first"] == "lucky_top" else "refuse")
    assert answer["findings"][0]["kind"] == case.get("found", case["first"])
    assert case.get("says", "") in advice(answer)
    if answer["verdict"] == "refuse" and "found" not in case:
        assert advice(answer) in answer["message"]


@pytest.mark.parametrize("name", REWRITTEN)
def test_following_the_advice(tpch, fence, explain, name):
    case = MISTAKES[name]
    fix = explain(case["sql"])["findings"][0]["fix"]
    new = case.get("by") or fix.split(": ", 1)[1]
    rewritten = case["sql"].replace(case.get("replace", case["sql"]), new)
    guarded = fence.connect(fence.guarded(tpch))
    if case.get("passes", True):
        result = rows(guarded, rewritten)
    else:
        with pytest.raises(pyodbc.ProgrammingError, match="90001"):
            guarded.execute(rewritten)
        result = rows(fence.connect(fence.bare(tpch)), rewritten)
    if case.get("same", True):
        assert Counter(result) == Counter(rows(fence.connect(fence.bare(tpch)), case["sql"]))


def test_wide_rows_in_a_sort_are_a_further_finding(explain):
    answer = explain(
        "SELECT * FROM lineitem JOIN orders ON o_orderkey = l_orderkey "
        "JOIN customer ON c_custkey = o_custkey JOIN part ON p_partkey = l_partkey "
        "JOIN supplier ON s_suppkey = l_suppkey "
        "ORDER BY l_extendedprice + o_totalprice + c_acctbal + p_size + s_acctbal"
    )
    assert [each["kind"] for each in answer["findings"][:2]] == ["large_sort", "wide_select"]
