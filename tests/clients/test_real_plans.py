"""Plans from real SQL Servers, replayed through a driver, in a locale with a decimal comma."""

import csv
import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.clients.drivers import PLANS
from tests.server import Rule

CODECS = {"utf-8": "utf-8", "utf-8-bom": "utf-8-sig", "utf-16le-bom": "utf-16"}
PROGRAM = """
import json, locale, sys, pyodbc
locale.setlocale(locale.LC_ALL, "")
cursor = pyodbc.connect(sys.argv[1], autocommit=True).cursor()
refusals = []
for number in range(int(sys.argv[2])):
    try:
        cursor.execute(f"SELECT n FROM plan_{number}")
        refusals.append("")
    except pyodbc.Error as error:
        refusals.append(error.args[1])
print(json.dumps([locale.localeconv()["decimal_point"], refusals]))
"""
# These read only system catalogs, so they run on the leash and show no figure.
CATALOG_QUERIES = {
    "plan115",
    "TestShowPlan",
    "example02",
    "unionPlans",
    "QueryPlan-293288248",
    "top",
    "plan508_complex",
}


@pytest.fixture(scope="session")
def german(tmp_path_factory):
    if not Path("/usr/share/i18n/locales/de_DE").exists():
        pytest.skip("the locales package is not installed")
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"], check=True)
    return {"LOCPATH": str(folder), "LC_ALL": "de_DE"}


def refusals(box, server, rules, environment):
    server.add(*(Rule(rf"plan_{number}\b", **rule) for number, rule in enumerate(rules)))
    result = box.python(PROGRAM, box.guarded, str(len(rules)), **environment)
    decimal_point, messages = json.loads(result.stdout)
    assert decimal_point == ","
    return messages


def test_fractions_are_read_and_written_with_a_point(box, server, german):
    box.limit(1.5)
    under, over = refusals(box, server, [{"cost": 1.26}, {"cost": 1.76}], german)
    assert under == ""
    assert re.search(r"cost 1\.76 .* limit 1\.5", over)


@pytest.mark.skipif(not PLANS.is_dir(), reason="the collection of real plans is absent")
def test_real_plans_give_their_cost(box, server, german):
    with (PLANS / "expected.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    plans = [row for row in rows if float(row["root_relop_cost_sum"] or 0) > 0]
    rules = [
        {"plan_xml": (PLANS / plan["file"]).read_bytes().decode(CODECS[plan["encoding"]])}
        for plan in plans
    ]
    box.limit(1e-9)
    costs = {}
    for plan, message in zip(plans, refusals(box, server, rules, german), strict=True):
        found = re.search(r"estimated cost ([\d.e+-]+) ", message)
        costs[plan["file"]] = float(found[1]) if found else message
    assert len(costs) > 100
    assert costs == {
        plan["file"]: ""
        if Path(plan["file"]).stem in CATALOG_QUERIES
        else pytest.approx(float(plan["root_relop_cost_sum"]), rel=0.006)
        for plan in plans
    }
