"""An approval, with a real optimizer and real rows."""

from tests.clients.approvals import ask
from tests.clients.checks import refusal
from tests.clients.command import costfence


def test_an_approved_write_happens_once(yard, fence, tmp_path):
    fence.policy(max_cost=0.5, ledger=str(tmp_path / "ledger.db"), approvals={"expires": "1h"})
    write = "INSERT INTO notes SELECT nextval('runs') FROM big WHERE n + 0 = ?"
    cursor = yard.connect().cursor()
    request = ask(cursor, write, 1)
    status, _, errors = costfence("approve", request, COSTFENCE_POLICY_FILE=str(fence.policy_file))
    assert (status, errors, yard.notes()) == (0, "", [])
    refusal(cursor, write, 2)
    cursor.execute(write, 1)
    assert ask(cursor, write, 1) != request
    assert (yard.runs(), yard.notes()) == (1, [1])
