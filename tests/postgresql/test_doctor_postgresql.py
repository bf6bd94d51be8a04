"""costfence doctor, against a real PostgreSQL."""

import pytest

from tests.clients.doctor import doctor, having


@pytest.fixture
def examine(yard):
    def run(options="", user="yard_agent"):
        string = yard.fence.guarded(f"{yard.postgres.address(yard.name, user)};{options}")
        lines = doctor(string)
        assert yard.postgres.password not in str(lines)
        return lines

    return run


def test_a_sound_set_up_passes_and_is_left_as_it_was(yard, examine):
    lines = examine("UseDeclareFetch=1")
    assert {name: line for name, line in lines.items() if line["status"] != "ok"} == {
        "audit log": lines["audit log"]
    }
    assert lines["EXPLAIN"]["detail"].endswith('"public"."big"')
    left = "SELECT count(*) FROM pg_class WHERE relname LIKE 'costfence%'"
    assert (yard.runs(), yard.admin.execute(left).fetchval()) == (0, 0)


@pytest.mark.parametrize(
    ("options", "warned"),
    [
        ("", {"buffering"}),
        ("ReadOnly=1", {"buffering"}),
        ("Protocol=7.4-0", {"buffering", "cancel"}),
    ],
)
def test_the_drivers_options(examine, options, warned):
    lines = examine(options)
    assert (having("failed", lines), having("warning", lines)) == (set(), warned)


def test_a_login_with_few_rights(yard, examine):
    yard.admin.execute(
        "REVOKE SELECT ON ALL TABLES IN SCHEMA public FROM yard_agent; "
        f"DROP SCHEMA yard_agent CASCADE; REVOKE TEMPORARY ON DATABASE {yard.name} FROM PUBLIC"
    )
    lines = examine()
    assert having("failed", lines) == set()
    assert lines["EXPLAIN"]["status"] == "warning"
    assert {"nothing runs", "temporary tables", "catalog"} <= having("skipped", lines)


def test_no_room_for_a_side_connection(yard, examine):
    yard.admin.execute(f"ALTER DATABASE {yard.name} CONNECTION LIMIT 2")  # one is the admin's
    assert examine()["side connection"]["status"] == "failed"


def test_a_limit_in_sql_servers_units(yard, examine):
    yard.fence.policy_file.write_text("defaults: {max_cost: 50}\ndsns: {test: {max_seconds: 9}}")
    assert having("failed", examine()) == {"cost limit"}


def test_an_unknown_login(examine):
    assert having("failed", examine(user="nobody")) == {"login"}
