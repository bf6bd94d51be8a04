"""Google's own client, pointed at the same mock, sends what we send and reads what we read."""

import datetime
import decimal
import json

import pytest
from google.api_core import exceptions
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery

from tests.bigquery.mock_api import GIB, estimate, failure
from tests.clients.checks import UNPRICED, refusal

VALUES = [
    ("INT64", 2**40),
    ("FLOAT64", 1.5),
    ("NUMERIC", decimal.Decimal("12.50")),
    ("BOOL", True),
    ("STRING", "it's é\n"),
    ("STRING", None),
    ("BYTES", b"\x00\xff?"),
    ("DATE", datetime.date(2026, 3, 9)),
]


@pytest.fixture
def client(api):
    options = {"api_endpoint": api.url}
    with bigquery.Client("billing", AnonymousCredentials(), client_options=options) as google:
        yield google


def dry_run(client, sql, values=()):
    parameters = [bigquery.ScalarQueryParameter(None, kind, value) for kind, value in values]
    settings = bigquery.QueryJobConfig(
        dry_run=True, use_query_cache=False, default_dataset="billing.forum"
    )
    if parameters:
        settings.query_parameters = parameters
    return client.query(sql, settings, location="US", retry=None, job_retry=None)


@pytest.mark.parametrize("values", [[], VALUES], ids=["plain", "parameters"])
def test_the_same_request(warehouse, api, client, values):
    sql = f"SELECT id {', ?' * len(values)} FROM posts WHERE body <> '?'"
    warehouse.cursor().execute(sql, *(value for _, value in values))
    dry_run(client, sql, values)
    ours, googles = api.requests
    del googles.body["jobReference"]["jobId"]  # optional, and not kept for a dry run
    for parameter in googles.body["configuration"]["query"].get("queryParameters", []):
        value = parameter["parameterValue"]
        if isinstance(value["value"], float):  # the API's own type for it is a string
            value["value"] = str(value["value"])
    assert (ours.method, ours.path, ours.body) == (googles.method, googles.path, googles.body)


@pytest.mark.parametrize("scanned", [None, 123 * GIB + 45])
def test_the_same_reading_of_an_estimate(warehouse, api, client, scanned):
    audit = warehouse.folder / "audit"
    warehouse.policy(audit=str(audit))
    api.rules.append(("posts", estimate(scanned)))
    refusal(warehouse.cursor(), "SELECT id FROM posts", native=90001 if scanned else UNPRICED)
    check = json.loads(audit.read_text())
    job = dry_run(client, "SELECT id FROM posts")
    assert check["cost"] == job.total_bytes_processed == scanned
    (table,) = job.referenced_tables
    assert check["findings"][0]["table"] == f"{table.dataset_id}.{table.table_id}"


def test_the_same_reading_of_a_table(warehouse, api, client):
    cursor = warehouse.cursor()
    table = client.get_table("public-data.forum.posts", retry=None)
    expected = f"({table.time_partitioning.field}), or filter on the clustering columns "
    expected += f"({', '.join(table.clustering_fields)})"
    assert any(
        expected in refusal(cursor, "SELECT 1 FROM posts WHERE body LIKE 'a'") for _ in range(20)
    )
    assert len({request.path for request in api.requests if request.method == "GET"}) == 1


def test_the_same_reading_of_an_error(warehouse, api, client):
    api.rules.append(("bdy", failure(400, "invalidQuery", "Unrecognized name: bdy")))
    with pytest.raises(exceptions.BadRequest) as caught:
        dry_run(client, "SELECT bdy FROM posts")
    with pytest.raises(Exception, match=caught.value.errors[0]["message"]):
        warehouse.cursor().execute("SELECT bdy FROM posts")
