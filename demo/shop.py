"""An ordinary pyodbc program. It knows a DSN, and nothing of what stands behind it."""

import os
import sys
import textwrap
from collections.abc import Callable

import pyodbc

LOOKUP = "SELECT id, order_date, amount FROM dbo.orders WHERE id = 4242"
YEAR = "SELECT COUNT(*) AS orders FROM dbo.orders WHERE YEAR(order_date) = 2026"
CROSS_JOIN = "SELECT a.name, o.id, o.amount FROM dbo.accounts a, dbo.orders o"
JOIN = CROSS_JOIN + " WHERE o.account_id = a.id"
AGGREGATE = "SELECT status, SUM(amount) AS total FROM dbo.orders GROUP BY status"
ROWS_SHOWN = 3
UNEXPECTED = "\nOnly the join without its condition was expected to fail."


def show(connection: pyodbc.Connection, title: str, sql: str) -> bool:
    """Prints the statement's rows or its error, and returns whether it ran."""
    print(f"\n{title}\n  {sql}")
    try:
        rows = connection.execute(sql).fetchall()
    except pyodbc.ProgrammingError as error:
        print(textwrap.fill(error.args[1], 96, initial_indent="  !! ", subsequent_indent="     "))
        return False
    print(f"  -> {len(rows):,} {'row' if len(rows) == 1 else 'rows'}")
    for row in rows[:ROWS_SHOWN]:
        print("     " + " | ".join(map(str, row)))
    return True


def show_all(connection: pyodbc.Connection, dialect: Callable[[str], str] = str) -> bool:
    """Returns whether the join without its condition failed, and nothing else."""
    statements = {
        "1. An indexed lookup": LOOKUP,
        "2. A function around an indexed column: slower, but affordable": YEAR,
        "3. A join without its condition": CROSS_JOIN,
        "   The same join, rewritten": JOIN,
        "4. An aggregate of the whole table": AGGREGATE,
    }
    failed = [sql for title, sql in statements.items() if not show(connection, title, dialect(sql))]
    return failed == [CROSS_JOIN]


def main() -> None:
    password = os.environ["COSTFENCE_DEMO_PASSWORD"].replace("}", "}}")
    connection = pyodbc.connect(f"DSN=shop;UID=agent;PWD={{{password}}}")
    as_expected = show_all(connection)
    connection.close()
    if not as_expected:
        sys.exit(UNEXPECTED)


if __name__ == "__main__":
    main()
