"""The stand-in's answers to the queries by which SQLAlchemy reads a schema."""

from functools import partial

from tests.server import Rule

COLUMN_FACTS = """table_name owner column_name type_name base_type is_nullable max_length precision
scale default_value collation_name computed_definition is_persisted is_identity seed_value
increment_value comment column_id""".split()  # noqa: SIM905
NUMBERS = {"is_nullable", "max_length", "precision", "scale", "column_id"}
# Over the limit, as queries on the catalog can be.
catalog_rule = partial(Rule, cost=900, schema="sys", table="sysschobjs")
REFLECTION = (
    catalog_rule(
        r"AS column_name, .* AS type_name",
        columns=[
            f"{name} {'int' if name in NUMBERS else 'nvarchar(128)'}" for name in COLUMN_FACTS
        ],
        rows=[
            ("accounts", "dbo", "id", "int", "int", 0, 4, 10, 0, *[None] * 8, 1),
            ("accounts", "dbo", "name", "nvarchar", "nvarchar", 1, 100, 0, 0, *[None] * 8, 2),
        ],
    ),
    catalog_rule(
        r"INFORMATION_SCHEMA\]?\.\[?TABLES.*BASE TABLE|^SELECT sys\.objects\.name FROM",
        columns=["name nvarchar(128)"],
        rows=[("accounts",)],
    ),
    catalog_rule(r"FROM \[?(sys|INFORMATION_SCHEMA)\b"),
)
