"""What a refusal learns from the catalog, and what it says without it."""

from tests.clients.checks import NEVER, eventually, refusal, stopped
from tests.server import Error, Rule

SCAN = "SELECT * FROM dbo.orders"
PRODUCT = "SELECT * FROM dbo.orders CROSS JOIN dbo.accounts"
WITHOUT_CATALOG = (
    "dbo.orders has no filter, so 100K rows are scanned. Fix: filter on an indexed column, "
)
AGAIN = "resending will not help"


def script(server, **catalog):
    server.add(
        Rule(
            r"costfence catalog.*\[orders]",
            columns=[f"c{i} nvarchar(128)" for i in range(6)],
            rows=[
                ("unique", "pk", "id", None, None, None),
                ("partition", None, "order_date", None, None, None),
                ("index", "by_account", "account_id", None, None, None),
                ("index", "by_account", "status", None, None, None),
                ("foreign", "fk", "account_id", "dbo", "accounts", "id"),
            ],
            **catalog,
        ),
        Rule("CROSS JOIN", cost=412, shape="cross_join"),
        Rule(r"^SELECT \* FROM dbo\.orders", cost=412),
    )


def test_indexes_and_keys_come_over_one_cached_connection(box, server):
    script(server)
    first, second = box.connect().cursor(), box.connect().cursor()
    # On a busy machine, the first message may not wait long enough for the answer.
    eventually(lambda: "(order_date, id, account_id)" in refusal(first, SCAN))
    eventually(lambda: "orders.account_id = accounts.id" in refusal(second, PRODUCT))
    record = server.record()
    assert len(record.ran(r"(?s)costfence catalog.*\[orders]")) == 1
    (connection,) = {event.connection for event in record.ran("costfence catalog")}
    assert not record.connections[connection].used_showplan
    assert not record.ran(r"SELECT \*")


def test_a_stalled_catalog_does_not_hold_the_message_back(box, server):
    script(server, delay=NEVER)
    assert WITHOUT_CATALOG in refusal(box.connect().cursor(), SCAN)
    eventually(lambda: server.record().ran("costfence catalog"))


def test_a_forbidden_catalog_still_gives_the_message(box, server):
    script(server, error=Error(229, "The SELECT permission was denied."))
    assert WITHOUT_CATALOG in refusal(box.connect().cursor(), SCAN)


def test_a_refused_catalog_connection_still_gives_the_message(box, server):
    script(server)
    server.configure(max_connections=2)  # the caller's, and the one that prices
    assert WITHOUT_CATALOG in refusal(box.connect().cursor(), SCAN)
    assert not server.record().ran("costfence catalog")


def test_only_the_same_statement_is_told_that_resending_will_not_help(box, server):
    script(server)
    cursor = box.connect().cursor()
    assert AGAIN not in refusal(cursor, SCAN)
    assert AGAIN in refusal(cursor, SCAN)
    by_amount = f"{SCAN} WHERE amount > ?"
    assert AGAIN not in refusal(cursor, by_amount, 1)
    assert AGAIN not in refusal(cursor, by_amount, 2)
    assert AGAIN in refusal(cursor, by_amount, 1)


def test_the_leash_names_the_table(box, server):
    box.policy(leash_seconds=0.05)
    server.add(Rule(r"FROM dbo\.huge", delay=NEVER, shape="top_filtered", cost=0.01))
    statement = box.statement()
    message = stopped(statement, statement.execute("SELECT TOP 10 * FROM dbo.huge"))
    assert "only if matching rows turn up early in dbo.huge" in message
    assert "100K rows" in message
