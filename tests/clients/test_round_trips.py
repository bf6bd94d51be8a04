"""How often the server is asked, and when one verdict may serve other values."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.clients import shop
from tests.clients.checks import NEVER, eventually, refusal
from tests.server import Rule

COLUMNS = [f"c{n} nvarchar(128)" for n in range(6)]


@pytest.fixture
def cursor(box, server):
    box.limit(shop.LIMIT, cache_seconds=60)
    keys = [("unique", "pk", "id"), ("index", "by_status", "status")]
    keys += [("unique", "pair", "a"), ("unique", "pair", "b"), ("partial", "some", "code")]
    rows = [(*key, None, None, None) for key in keys]
    seeks = [
        Rule(rf"items.* WHERE {column} ", table="items", key=column)
        for column in ("id", "status", "a", "code")
    ]
    server.add(Rule("costfence catalog", columns=COLUMNS, rows=rows), *seeks)
    cursor = box.connect().cursor()
    # Once this has its catalog entry, so has any statement on the table.
    numbers = iter(range(10**6))
    eventually(lambda: priced(server, cursor, "DELETE FROM items WHERE id = ?", next(numbers)) == 0)
    return cursor


def priced(server, cursor, sql, *values):
    before = len(server.record().planned("items"))
    cursor.execute(sql, *values)
    return len(server.record().planned("items")) - before


def side_trips(server):
    return sum(
        each.round_trips for each in server.record().connections.values() if each.used_showplan
    )


def test_one_round_trip_for_a_new_statement_or_a_refusal_and_none_for_a_known_one(server, cursor):
    before = side_trips(server)
    cursor.execute(shop.CHEAP).fetchall()
    assert side_trips(server) == before + 1
    refusal(cursor, shop.COSTLY)
    assert side_trips(server) == before + 2
    cursor.execute(shop.CHEAP).fetchall()
    refusal(cursor, shop.COSTLY)
    assert side_trips(server) == before + 2


@pytest.mark.parametrize(
    ("sql", "shared"),
    [
        ("SELECT note FROM items WHERE id = ?", True),
        ("UPDATE items SET note = 'x' WHERE id = ?", True),
        ("INSERT INTO items (id) VALUES (?)", True),
        ("SELECT note FROM items WHERE status = ?", False),
        ("SELECT note FROM items WHERE a = ?", False),  # half of a key
        ("SELECT note FROM items WHERE code = ?", False),  # unique in some rows only
        ("SELECT note FROM items WHERE id < ?", False),
        ("SELECT note FROM items WHERE id = 1 OR ? = 0", False),
        ("SELECT note FROM items JOIN parts ON 1 = 1 WHERE id = ?", False),
        ("SELECT note FROM view_of_items WHERE id = ?", False),
        ("SELECT note FROM elsewhere.dbo.items WHERE id = ?", False),  # its plan says otherwise
        ("INSERT INTO items (id) VALUES (ABS(?))", True),
        ("INSERT INTO items (id) VALUES (dbo.count_orders(?))", False),
        ("INSERT INTO copies SELECT note FROM items WHERE id = ?", False),
    ],
)
def test_a_verdict_serves_other_values_only_where_cost_cannot_depend_on_them(
    server, cursor, sql, shared
):
    counts = [priced(server, cursor, sql, value) for value in (1, 2, 3)]
    assert counts == ([1, 0, 0] if shared else [1, 1, 1])


@pytest.mark.parametrize(("name", "prices"), [("items", 3), ("api.items", 3), ("dbo.items", 1)])
def test_a_key_proves_nothing_where_the_name_may_be_a_views(
    box, server, microsoft_only, name, prices
):
    rows = [("unique", "pk", "id", None, None, None), ("namesake", None, None, "api", None, None)]
    server.add(Rule("costfence catalog", columns=COLUMNS, rows=rows))
    server.add(Rule("items.* WHERE id ", table="items", key="id"))
    box.limit(shop.LIMIT, cache_seconds=60)
    cursor = box.connect().cursor()
    cursor.fast_executemany = True  # an array waits for the catalog
    cursor.executemany(f"DELETE FROM {name} WHERE id = ?", [(1,), (2,), (3,)])
    assert len(server.record().planned("items")) == prices


def test_an_array_by_key_costs_one_set_on_the_callers_connection_too(
    server, cursor, microsoft_only
):
    cursor.execute("EXECUTE AS USER = 'clerk'")
    cursor.execute("USE shop")
    before = len(server.record().planned("items"))
    cursor.fast_executemany = True
    cursor.executemany("DELETE FROM items WHERE id = ?", [(1,), (2,), (3,)])
    assert len(server.record().planned("items")) == before + 1


def test_an_array_waits_for_a_silent_catalog_only_once(box, server, microsoft_only):
    server.add(Rule("costfence catalog", columns=COLUMNS, delay=NEVER))
    server.add(Rule("items.* WHERE id ", table="items", key="id"))
    box.policy(max_cost=shop.LIMIT, pricing_seconds=4)
    cursor = box.connect().cursor()
    cursor.fast_executemany = True
    cursor.executemany("DELETE FROM items WHERE id = ?", [(n,) for n in range(5)])
    assert len(server.record().planned("items")) == 5


@pytest.mark.parametrize("go_on", ["nextset", "close"])
def test_ddl_late_in_a_batch_drops_what_was_priced_in_the_meantime(box, server, cursor, go_on):
    sql, batch = "SELECT note FROM items WHERE status = 1", box.connect().cursor()
    batch.execute(f"{shop.CHEAP}; DROP INDEX by_status ON stock; SELECT 1")
    assert [priced(server, cursor, sql) for _ in range(2)] == [1, 0]
    getattr(batch, go_on)()
    assert priced(server, cursor, sql) == 1


def test_a_value_of_another_type_is_priced_afresh(server, cursor):
    server.add(Rule("WHERE id = N'", cost=412))
    refusal(cursor, "DELETE FROM items WHERE id = ?", "7")


def test_ddl_and_a_new_policy_drop_shared_verdicts(box, server, cursor):
    sql, numbers = "INSERT INTO items (id) VALUES (?)", iter(range(10**6))
    assert priced(server, cursor, sql, next(numbers)) == 1
    assert priced(server, box.connect().cursor(), sql, next(numbers)) == 0
    cursor.execute("DROP TABLE other")
    assert priced(server, cursor, sql, next(numbers)) == 1
    box.limit(shop.LIMIT + 1, cache_seconds=60)
    eventually(lambda: priced(server, cursor, sql, next(numbers)) == 1)


def test_a_shared_verdict_expires(box, server, cursor):
    box.limit(shop.LIMIT, cache_seconds=0.2)
    fresh, numbers = box.connect().cursor(), iter(range(10**6))
    fresh.execute("INSERT INTO items (id) VALUES (?)", -1)
    eventually(
        lambda: priced(server, fresh, "INSERT INTO items (id) VALUES (?)", next(numbers)) == 1
    )


def test_threads_that_miss_together_price_once(box, server, cursor):
    server.add(Rule("dbo.slow", plan_delay=0.3))
    connections = [box.connect() for _ in range(6)]
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda each: each.execute("SELECT a FROM dbo.slow").close(), connections))
    assert len(server.record().planned("dbo.slow")) == 1


def test_a_hundred_connections_need_two_more(box, server, cursor):
    for n in range(100):
        box.connect().execute(f"SELECT note FROM items WHERE id = {n}").close()
    assert len(server.record().connections) == 101 + 2
