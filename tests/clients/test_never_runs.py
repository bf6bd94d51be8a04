"""However a costly or unpriceable statement is dressed, no part of its batch runs."""

import pytest

from tests.clients import shop
from tests.clients.checks import OVER_LIMIT, UNPRICED, refusal, refused
from tests.clients.shop import COSTLY
from tests.server import Rule

BLANKS = "\x01\x0b\x1f\x85\xa0\u1680\u2000\u200b\u2028\u2029\u202f\u205f\u3000"
DISGUISES = [
    f"SELECT 1\n{COSTLY}",
    f"SET NOCOUNT ON /* a /* b */ it's */ {COSTLY}",
    f"SET NOCOUNT ON -- note\r{COSTLY}",
    *(f"SET NOCOUNT ON{blank}{COSTLY}" for blank in BLANKS),
    f"SET NOCOUNT ON ({COSTLY})",
    f"DECLARE @n money = ({COSTLY})",
    f"DECLARE c CURSOR FOR {COSTLY}",
    f"IF 1 = 1 PRINT 'yes' ELSE {COSTLY}",
    f"BEGIN TRY {COSTLY} END TRY BEGIN CATCH END CATCH",
    f"INSERT dbo.totals ({COSTLY}) EXEC sp_who",
    f"CREATE SCHEMA s {COSTLY}",
    f"sp_who; {COSTLY}",
    f"EXEC('{COSTLY}')",
    f"EXEC('EXEC(''{COSTLY}'')')",
    f"sp_executesql N'{COSTLY}'",
    f"EXECUTE sys.[sp_executesql] @stmt = N'{COSTLY}'",
    f"{{call sp_executesql(N'{COSTLY}')}}",
    f"INSERT dbo.totals EXEC('{COSTLY}')",
    f"SET SHOWPLAN_XML OFF; {COSTLY}",
    f"EXEC('SET SHOWPLAN_XML OFF'); {COSTLY}",
    f"WAITFOR DELAY '00:01'; {COSTLY}",
]
WITHOUT_PRICE = {
    "DECLARE @s nvarchar(99) = 'SELECT 2'; EXEC(@s)": "send the query itself",
    "EXEC sp_executesql @s": "send the query itself",
    "EXEC sp_executesql N'', N'@a int) DELETE dbo.orders --'": "send the query itself",
    "WHILE 1 = 1 PRINT 'x'": "set-based",
    "EXEC('WHILE 1 = 1 PRINT 1')": "set-based",
    "again: PRINT 'x' GOTO again": "GOTO",
    "WAITFOR DELAY '01:00'": "wait in your own program",
    "CREATE UNIQUE INDEX i ON dbo.orders (amount)": "index",
    "ALTER INDEX ALL ON dbo.orders REBUILD": "index",
    "ALTER TABLE dbo.orders ALTER COLUMN amount float": "every row",
    "UPDATE STATISTICS dbo.orders WITH ROWCOUNT = 1": "statistics",
    "DBCC CHECKDB": "sys.partitions",
    "BACKUP DATABASE shop TO DISK = 'shop.bak'": "whole database",
    "BULK INSERT dbo.orders FROM 'orders.csv'": "bulk load",
    "SELECT * FROM OPENROWSET(BULK 'orders.csv', SINGLE_CLOB) f": "bulk load",
    "EXEC dbo.encrypted": "allow_procedures",
    "{call dbo.encrypted(1)}": "allow_procedures",
    "EXEC sp_spaceused @updateusage = 'true'": "allow_procedures",
    "ALTER DATABASE shop SET COMPATIBILITY_LEVEL = 100": "ALTER DATABASE",
    "PRINT 1; VACUUM orders": "VACUUM",
    "SELECT id INTO #new FROM dbo.accounts; SELECT id FROM #new": "one at a time, or use a CTE",
    "CREATE TABLE dbo.new (id int); INSERT dbo.new VALUES (1)": "one at a time, or use a CTE",
}


def assert_refused_whole(statement, server, sql, native):
    start = len(server.record().events)
    message = refused(statement, statement.execute(sql), native)
    # All that may run is the set-up of a side connection, and a look at the catalog.
    ran = [event.text for event in server.record().events[start:] if event.kind == "ran"]
    own = ("SET TEXTSIZE", "SET LOCK_TIMEOUT", "SET SHOWPLAN_XML ON", "/* costfence catalog */")
    assert [text for text in ran if not text.startswith(own)] == [], sql
    return message


def test_a_costly_query_is_found_in_any_disguise(box, server, subtests):
    statement = box.statement()
    for sql in DISGUISES:
        with subtests.test(sql):
            assert "412" in assert_refused_whole(statement, server, sql, OVER_LIMIT)


def test_what_has_no_price_is_refused_with_its_own_advice(box, server, subtests):
    statement = box.statement()
    for sql, advice in WITHOUT_PRICE.items():
        with subtests.test(sql):
            assert advice in assert_refused_whole(statement, server, sql, UNPRICED)


@pytest.mark.parametrize("sql", ["EXEC(?)", "EXEC sp_executesql ?", "{call sp_executesql(?)}"])
def test_text_in_a_parameter_is_priced(box, server, sql):
    cursor = box.connect().cursor()
    refusal(cursor, sql, COSTLY)
    refusal(cursor, sql, f"EXEC('{COSTLY}')")
    refusal(cursor, sql, "DBCC CHECKDB", native=UNPRICED)
    assert not server.record().ran(r"EXEC\(|sp_executesql|dbo.orders|DBCC")


def test_arms_and_dynamic_parts_add_up(box, server):
    server.add(Rule("middling", cost=20))
    sql = "IF 1 = 1 DELETE middling ELSE DELETE middling; EXEC('DELETE middling')"
    assert "cost 60" in assert_refused_whole(box.statement(), server, sql, OVER_LIMIT)


def test_hints_that_shrink_only_the_estimate_do_not_help(box, server):
    server.add(Rule(r"FAST|OPTIMIZE|USE HINT", cost=0.1))
    statement = box.statement()
    for hint in ("FAST 1", "MAXDOP 1, OPTIMIZE FOR (@a = 1)", "OPTIMIZE FOR UNKNOWN"):
        hinted = f"{COSTLY} OPTION ({hint})"
        for sql in (hinted, f"EXEC('{hinted}')", f"DECLARE c CURSOR FOR {hinted}"):
            assert_refused_whole(statement, server, sql, OVER_LIMIT)


@pytest.mark.parametrize("escapes", [True, False])
def test_nothing_executes_on_a_side_connection(box, server, escapes):
    server.configure(parse_time_sets_escape_showplan=escapes)
    cursor = box.connect().cursor()
    for switch in ("SHOWPLAN_XML OFF", "PARSEONLY OFF", "QUOTED_IDENTIFIER OFF"):
        cursor.execute(f"SET {switch}")
        refusal(cursor, COSTLY)
        refusal(cursor, f"SET {switch}; {COSTLY}")
        cursor.execute(shop.TOUCH, 1)
    record = server.record()
    assert not record.ran("dbo.orders")
    assert len(record.ran("UPDATE")) == 3
    assert not any(record.connections[e.connection].used_showplan for e in record.ran("UPDATE"))


def test_text_past_a_limit_is_refused_without_asking_the_server(box, server):
    statement = box.statement()
    for sql, limit in [
        ("SELECT 1" + " " * (32 << 20), "32 MB"),
        ("SELECT " + "(" * 2001 + "1" + ")" * 2001, "2000"),
    ]:
        assert limit in refused(statement, statement.execute(sql), UNPRICED)
    assert not server.record().find("batch", "^SELECT|costfence")
