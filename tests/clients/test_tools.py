"""Unchanged programs get their rows, and the whole refusal, from SQL Server too."""

import subprocess

import pytest
import sqlalchemy

from tests.clients import shop
from tests.clients.checks import refusal


@pytest.mark.parametrize("flags", [[], ["-e"]], ids=["prepared", "direct"])
def test_isql(box, whole_refusal, flags):
    result = subprocess.run(
        ["isql", box.dsn, *box.credentials(), "-v", "-b", "-d,", *flags],
        input=f"{shop.COSTLY}\n{shop.CHEAP}\n",
        capture_output=True,
        text=True,
        timeout=30,
        check=True,
    )
    assert whole_refusal in result.stdout
    assert result.stdout.splitlines()[-1] == "7"


def test_pyodbc(box, repeated_refusal):
    cursor = box.connect(autocommit=False).cursor()
    assert refusal(cursor, shop.COSTLY) == repeated_refusal
    assert cursor.execute(shop.BY_ID, 7).fetchval() == 7


def test_sqlalchemy(box, repeated_refusal):
    with box.engine().begin() as connection:
        with pytest.raises(sqlalchemy.exc.ProgrammingError) as caught:
            connection.execute(sqlalchemy.text(shop.COSTLY))
        assert repeated_refusal in str(caught.value)
        assert not caught.value.connection_invalidated
        lookup = sqlalchemy.text(shop.BY_ID.replace("?", ":id"))
        assert connection.execute(lookup, {"id": 7}).scalar_one() == 7
