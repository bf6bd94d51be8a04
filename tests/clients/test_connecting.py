"""Every way of connecting ends up guarded, and the target gets its keys as they were typed."""

import struct
from ctypes import c_short, create_string_buffer

import pytest

from tests.clients import odbc, shop
from tests.clients.checks import CHECK_FAILED, refused
from tests.clients.odbc import NTS


def assert_guarded(connection):
    statement = connection.statement()
    assert statement.query(shop.CHEAP) == [("7",)]
    refused(statement, statement.execute(shop.COSTLY))


@pytest.mark.parametrize("width", ["W", ""], ids=["wide", "ansi"])
@pytest.mark.parametrize("way", ["SQLConnect", "by DSN", "by driver"])
def test_connect(box, way, width):
    def text(value):
        return (value if width else value.encode()), NTS

    connection = box.handle()
    if way == "SQLConnect":
        user, password = box.credentials()
        connection.ok("SQLConnect" + width, *text(box.dsn), *text(user), *text(password))
    else:
        string = box.guarded if way == "by DSN" else box.by_driver(box.twin)
        connection.ok("SQLDriverConnect" + width, None, *text(string), None, 0, None, 0)
    assert_guarded(connection)


def test_target_given_as_a_path(box):
    twin = box.add_twin(Target=box.driver.library)
    assert_guarded(box.handle().connect(box.by_driver(twin)))


def test_no_entry_in_odbcinst(box, monkeypatch):
    monkeypatch.setenv("COSTFENCE_POLICY_FILE", str(box.policy_file))
    string = f"{box.by_driver(box.driver.shim)};CostFenceTarget={box.driver.library}"
    assert_guarded(box.handle().connect(string))
    dsn = box.add_dsn(box.driver.shim, CostFenceTarget=box.driver.name)
    assert_guarded(box.handle().connect(box.by_dsn(dsn)))


def test_the_output_string_leads_back_through_the_shim(box):
    for string in (box.guarded, box.by_driver(box.twin)):
        assert_guarded(box.handle().connect(box.handle().connect(string).output_string))


def test_a_short_output_buffer(box):
    connection, output, length = box.handle(), create_string_buffer(b"x" * 40, 40), c_short()
    code = connection.call("SQLDriverConnectW", None, box.guarded, NTS, output, 8, length, 0)
    assert code == odbc.SUCCESS_WITH_INFO
    assert "01004" in [record.state for record in connection.diagnostics()]
    assert (odbc.text_of(output), length.value) == (box.guarded[:7], len(box.guarded))
    assert output.raw[16:40] == b"x" * 24


def test_our_keys_are_cut_out_and_others_are_not(box):
    box.write_policy(f"dsns:\n  reports:\n    max_cost: {shop.LIMIT}\n")
    ours = "costfencepolicy=reports;CostFenceAgent={a;b};COSTFENCERUN=7"
    bare = box.handle().connect(f"{box.by_driver(box.driver.name)};Unheard=1")
    guarded = box.handle().connect(f"{box.by_driver(box.twin)};{ours};Unheard=1")
    assert guarded.transcript == bare.transcript
    assert_guarded(guarded)


def test_values_are_forwarded_as_typed(box, server):
    keys = ";APP={a;CostFencePolicy=b}}é};UID=second"
    box.statement(box.by_driver(box.driver.name) + keys)
    box.statement(box.by_driver(box.twin) + keys).query(shop.CHEAP)
    bare, *guarded = [(c.login, c.application) for c in server.record().connections.values()]
    assert bare[1].startswith("a;CostFencePolicy=b}")
    assert guarded == [bare, bare]


def test_a_failed_login_is_the_drivers_own_error_and_can_be_retried(box, server):
    server.configure(password="another")
    bare, guarded = box.handle(), box.handle()
    assert bare.try_connect(box.bare) == guarded.try_connect(box.guarded) == odbc.ERROR
    assert guarded.transcript == bare.transcript
    assert_guarded(guarded.connect(f"DSN={box.dsn};UID=agent;PWD=another"))


def test_a_handle_can_connect_again(box):
    connection = box.handle()
    for _ in range(2):
        assert_guarded(connection.connect(box.guarded))
        connection.ok("SQLDisconnect")


def test_connecting_opens_no_side_connection(box, server):
    box.statement(box.bare)
    box.statement(box.guarded)
    bare, guarded = server.record().connections.values()
    assert guarded.round_trips == bare.round_trips


def connect_with_token(box, driver, token):
    connection, data = box.handle(), odbc.wide(token)
    buffer = create_string_buffer(struct.pack("<I", len(data)) + data)
    connection.ok("SQLSetConnectAttrW", odbc.SS_ACCESS_TOKEN, buffer, odbc.IS_POINTER)
    connection.connect(box.by_driver(driver).replace(box.login, ""))
    buffer.raw = bytes(len(buffer))  # side connections open later, and need their own copy
    return connection


def test_each_access_token_is_priced_as_itself(box, server, microsoft_only):
    bare = connect_with_token(box, box.driver.name, "token.bare")
    for token in ("token.one", "token.two"):
        guarded = connect_with_token(box, box.twin, token)
        assert guarded.transcript == bare.transcript
        assert guarded.statement().query(shop.CHEAP) == [("7",)]
    record = server.record()
    for events in (record.planned("id = 7"), record.ran("id = 7")):
        tokens = [record.connections[event.connection].access_token for event in events]
        assert tokens == ["token.one", "token.two"]


def test_no_token_reaches_a_message_or_the_log(box, server, microsoft_only, monkeypatch):
    log = box.folder / "costfence.log"
    log.touch()
    monkeypatch.setenv("COSTFENCE_LOG", str(log))
    server.configure(max_connections=1)
    statement = connect_with_token(box, box.twin, "token.secret").statement()
    message = refused(statement, statement.execute(shop.CHEAP), CHECK_FAILED)
    assert "token.secret" not in message + log.read_text().replace("\0", "")
