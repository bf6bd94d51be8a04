"""Statements that behave alike on the seeded shop database and on the stand-in."""

from tests.server import Error, Rule

LIMIT = 50
CHEAP = "SELECT id FROM dbo.orders WHERE id = 7"
BY_ID = "SELECT id FROM dbo.orders WHERE id = ?"
FIRST_FOUR = "SELECT id FROM dbo.orders WHERE id <= 4 ORDER BY id"
ACCOUNTS = "SELECT id, name FROM dbo.accounts ORDER BY id"
TOUCH = "UPDATE dbo.accounts SET name = name WHERE id = ?"
WRITE = TOUCH.replace("?", "1")
COSTLY = "SELECT MAX(a.amount - b.amount) FROM dbo.orders a, dbo.orders b WHERE a.amount < b.amount"
NO_SUCH_TABLE = "SELECT id FROM dbo.nowhere"

RULES = (
    Rule(r"dbo\.orders a, dbo\.orders b", cost=412),
    Rule(r"dbo\.nowhere", error=Error(208, "Invalid object name 'dbo.nowhere'.")),
    Rule(
        r"\bsp_(tables|columns|[pf]keys|statistics|special_|stored_proc|sproc_|\w+_privileges)",
        columns=[f"TABLE_{part} nvarchar(128)" for part in ("QUALIFIER", "OWNER", "NAME")],
        rows=[("shop", "dbo", "orders")],
    ),
    Rule(r"WHERE id <= 4", columns=["id int"], rows=[(1,), (2,), (3,), (4,)]),
    Rule(r"^SELECT id FROM dbo\.orders WHERE id = \D*7\b", columns=["id int"], rows=[(7,)]),
    Rule(r"^SELECT id FROM dbo\.orders WHERE id = \D*8\b", columns=["id int"], rows=[(8,)]),
    Rule(
        r"^SELECT id, name FROM dbo\.accounts",
        columns=["id int", "name nvarchar(50)"],
        rows=[(1, "North"), (2, "Süd"), (3, "東"), (4, None)],
    ),
)
