"""The driver is silent unless asked, and never repeats a secret."""

import pytest

from tests.clients import shop
from tests.clients.checks import CHECK_FAILED, refusal

# A policy that breaks under an open connection is always worth a line in the log.
PROGRAM = """
import pathlib, sys, time, pyodbc
string, policy, cheap, costly = sys.argv[1:]
connection = pyodbc.connect(string, autocommit=True)
pathlib.Path(policy).write_text("defaults: [")
time.sleep(1.2)
connection.execute(cheap).fetchall()
try:
    connection.execute(costly)
except pyodbc.ProgrammingError:
    sys.exit(0)
sys.exit(1)
"""


@pytest.mark.parametrize("environment", [{}, {"COSTFENCE_LOG": "stderr"}], ids=["off", "stderr"])
def test_output(box, environment):
    arguments = (box.guarded, str(box.policy_file), shop.CHEAP, shop.COSTLY)
    result = box.python(PROGRAM, *arguments, **environment)
    assert result.stdout == ""
    assert str(box.policy_file) in result.stderr if environment else result.stderr == ""
    assert box.credentials()[1] not in result.stderr


def test_no_password_reaches_a_message_or_the_log(box, server, monkeypatch):
    log = box.folder / "costfence.log"
    log.touch()
    monkeypatch.setenv("COSTFENCE_LOG", str(log))
    password = box.credentials()[1]
    server.configure(max_connections=1)
    said = [
        refusal(box.connect().cursor(), shop.CHEAP, native=CHECK_FAILED),
        box.connect_error(),
        box.connect_error(f"{box.guarded};CostFencePolicy=nonesuch"),
        box.connect_error(f"DSN={box.dsn};CostFencePolicy={{open;{box.login}"),
        box.connect_error(box.by_driver(box.add_twin(Target="No Such Driver"))),
        log.read_text(),
    ]
    assert [text for text in said if password in text] == []
