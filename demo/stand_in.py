"""The shop of seed.sql, scripted for the stand-in server. The costs are made up."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from demo import shop
from tests.server import Rule

ACCOUNTS = ("Retail", "Wholesale", "Online", "Export")


class Order(NamedTuple):
    id: int
    account: str
    order_date: date
    status: str
    amount: Decimal


def order(n: int) -> Order:
    status = "cancelled" if n % 1000 == 0 else "open" if n % 10 == 0 else "shipped"
    day = date(2024, 1, 1) + timedelta(n % 1096)
    return Order(n, ACCOUNTS[n % 4], day, status, Decimal(n * 37 % 50_000 + 500).scaleb(-2))


def exactly(sql: str) -> str:
    return f"^{re.escape(sql)}$"


def rules() -> list[Rule]:
    orders = [order(n) for n in range(1, 100_001)]
    totals: dict[str, Decimal] = defaultdict(Decimal)
    for each in orders:
        totals[each.status] += each.amount
    return [
        Rule(
            exactly(shop.LOOKUP),
            columns=["id int", "order_date date", "amount decimal(10,2)"],
            rows=[(o.id, o.order_date, o.amount) for o in orders if o.id == 4242],
        ),
        Rule(
            exactly(shop.YEAR),
            cost=0.3,
            shape="aggregate",
            columns=["orders int"],
            rows=[(sum(o.order_date.year == 2026 for o in orders),)],
        ),
        Rule(exactly(shop.CROSS_JOIN), cost=2.26, shape="cross_join", table="orders"),
        Rule(
            exactly(shop.JOIN),
            cost=1.0,
            columns=["name nvarchar(50)", "id int", "amount decimal(10,2)"],
            rows=[(o.account, o.id, o.amount) for o in orders],
        ),
        Rule(
            exactly(shop.AGGREGATE),
            cost=0.9,
            shape="aggregate",
            columns=["status nvarchar(20)", "total decimal(38,2)"],
            rows=list(totals.items()),
        ),
    ]
