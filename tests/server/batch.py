"""Plans or runs the statements of one batch."""

import struct
import time
from collections.abc import Mapping, Sequence

from . import tsql
from .answers import default_result
from .record import Kind
from .reply import Reply
from .script import Error, Rule
from .showplan import Writer
from .state import SqlError, State
from .tsql import Statement

NO_RULE = Rule("")
PLAN_COLUMN = "Microsoft SQL Server 2005 XML Showplan nvarchar(max)"
NOT_ALONE = Error(1067, "The SET SHOWPLAN statements must be the only statements in the batch.", 15)
LOCK_TIMEOUT = Error(1222, "Lock request time out period exceeded.")
DDL = {"CREATE", "ALTER", "DROP", "TRUNCATE"}
Step = tuple[Statement, Rule]


def literal(value: object) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, int | float):
        return str(value)
    return "N'" + str(value).replace("'", "''") + "'"


def begin(state: State, reply: Reply) -> None:
    state.transaction_depth += 1
    if state.transaction_depth == 1:
        state.note("begin")
        reply.change(8, struct.pack("<Q", state.connection.id))


def end_transaction(state: State, reply: Reply, how: Kind) -> None:
    if not state.transaction_depth:
        message = f"The {how.upper()} TRANSACTION request has no corresponding BEGIN TRANSACTION."
        raise SqlError(Error(3902 if how == "commit" else 3903, message))
    state.transaction_depth = state.transaction_depth - 1 if how == "commit" else 0
    if not state.transaction_depth:
        state.note(how)
        state.release_locks()
        reply.change(9 if how == "commit" else 10, b"", struct.pack("<Q", state.connection.id))


class Batch:
    def __init__(
        self, sql: str, state: State, reply: Reply, parameters: Mapping[str, object]
    ) -> None:
        self.statements = tsql.split(sql)
        self.state = state
        self.reply = reply
        self.parameters = parameters

    def answer(self) -> None:
        state = self.state
        switches = any(s.verb == "SET" and s.word(1) == "SHOWPLAN_XML" for s in self.statements)
        if (
            switches
            and len(self.statements) > 1
            and state.server.options.showplan_off_must_be_alone
        ):
            raise SqlError(NOT_ALONE)
        suppressed = (
            state.transaction_depth and state.server.options.transaction_suppresses_showplan
        )
        if state.is_on("SHOWPLAN_XML") and not switches and not suppressed:
            self.plan()
        else:
            for statement, rule in self.compile():
                self.run(statement, rule)

    def describe(self) -> None:
        """The first result's columns, without running anything."""
        for statement, rule in self.compile(use=False):
            columns = rule.columns or default_result(statement, "", self.state, {})[0]
            if columns:
                self.reply.columns(columns)
                self.reply.done(verb="SELECT", count=0)
                return

    def code(self, statement: Statement) -> str:
        """What rules are matched against: no comments, and values in place of parameters."""
        if not self.parameters:
            return statement.code
        return tsql.TOKEN.sub(
            lambda token: (
                literal(self.parameters[name])
                if (name := token[0].upper()) in self.parameters
                else token[0]
            ),
            statement.code,
        )

    def compile(self, *, use: bool = True) -> list[Step]:
        steps = []
        database = self.state.database
        try:
            for statement in self.statements:
                if statement.verb == "USE":
                    self.state.database = statement.name_at(1)
                rule = self.state.server.match(self.code(statement), self.state, use=use) or NO_RULE
                if rule.error and not statement.is_module:
                    raise SqlError(rule.error)
                steps.append((statement, NO_RULE if statement.is_module else rule))
        finally:
            self.state.database = database
        return steps

    def resolve(self, statement: Statement, temp_tables: set[str]) -> None:
        """Fails on another connection's #temp table, and waits for its uncommitted DDL."""
        state = self.state
        for table in statement.tables:
            private = table.startswith("#") and not table.startswith("##")
            needed = statement.verb != "DROP" and table != statement.created
            if private and needed and table not in temp_tables:
                raise SqlError(Error(208, f"Invalid object name '{table}'."))
            started = time.monotonic()
            while state.server.schema_locks.get(table) not in (None, state.connection.id):
                patience = int(state.settings.get("LOCK_TIMEOUT", -1)) / 1000
                if 0 <= patience <= time.monotonic() - started:
                    raise SqlError(LOCK_TIMEOUT)
                self.reply.pause(0.005)

    def plan(self) -> None:
        state, options = self.state, self.state.server.options
        steps = self.compile()
        temp_tables, not_yet_made = state.temp_tables.copy(), set[str]()
        for statement, rule in steps:
            if missing := not_yet_made.intersection(statement.tables):
                raise SqlError(Error(208, f"Invalid object name '{min(missing)}'."))
            self.resolve(statement, temp_tables)
            if made := statement.created:
                fleeting = statement.verb == "CREATE" and made.startswith("#")
                (temp_tables if fleeting else not_yet_made).add(made)
            if statement.tables and not options.showplan_permission:
                message = f"SHOWPLAN permission denied in database '{state.database}'."
                raise SqlError(Error(262, message, 14))
            if rule.plan_error:
                raise SqlError(rule.plan_error)
            state.note("planned", statement.text)
            parse_time = statement.word(1) in ("PARSEONLY", "QUOTED_IDENTIFIER")
            if statement.verb == "USE" or (parse_time and options.parse_time_sets_escape_showplan):
                self.change_state(statement)
            if rule.plan_delay:
                self.reply.pause(rule.plan_delay)
        if steps and not state.is_on("PARSEONLY"):
            self.send_plan(steps)

    def send_plan(self, steps: Sequence[Step]) -> None:
        scripted = [rule.plan_xml for _, rule in steps if rule.plan_xml is not None]
        xml = scripted[0] if scripted else Writer(steps, self.state.database).document()
        match next((rule.plan_fault for _, rule in steps if rule.plan_fault), None):
            case "cut":
                xml = xml[: len(xml) // 2]
            case "garbled":
                xml = xml[::-1]
            case "missing":
                return
            case "drop":
                raise ConnectionAbortedError
        text_size = int(self.state.settings.get("TEXTSIZE", -1))
        if text_size >= 0:
            xml = xml[: (text_size or 4096) // 2]
        self.reply.columns([PLAN_COLUMN])
        self.reply.rows([[xml]])
        self.reply.done(verb="SELECT", count=1)

    def run(self, statement: Statement, rule: Rule) -> None:
        state, reply = self.state, self.reply
        self.resolve(statement, state.temp_tables)
        state.note("ran", statement.text, tuple(self.parameters.values()))
        if rule.drop:
            raise ConnectionAbortedError
        if rule.delay:
            reply.pause(rule.delay)
        if rule.message is not None:
            reply.message(Error(0, rule.message, 0))
        columns, rows = rule.columns, rule.rows
        if not columns and not rule.run_error:
            columns, rows = default_result(statement, self.code(statement), state, self.parameters)
        if columns:
            reply.columns(columns)
            reply.rows(rows)
        if rule.hold_back:
            reply.hold_back(rule.hold_back)
        while rule.endless:
            reply.rows([*rows] * 200)
            reply.pause(0)
        if rule.stall:
            reply.pause(rule.stall)
        if rule.run_error:
            if state.is_on("XACT_ABORT") and state.transaction_depth:
                end_transaction(state, reply, "rollback")
                raise SqlError(rule.run_error)
            reply.fail(rule.run_error)
            return
        self.change_state(statement)
        writes = statement.verb in tsql.WRITES or (statement.verb == "SELECT" and statement.created)
        count = len(rows) if columns else rule.row_count if writes else None
        verb = "SELECT" if columns else statement.verb
        if statement.verb != "DECLARE":
            reply.done(verb=verb, count=None if state.is_on("NOCOUNT") else count)

    def change_state(self, statement: Statement) -> None:
        state, verb, words = self.state, statement.verb, statement.words
        if verb == "USE":
            old, state.database = state.database, statement.name_at(1)
            self.reply.change(1, state.database, old)
            self.reply.message(Error(5701, f"Changed database context to '{state.database}'.", 0))
        elif verb == "SET" and not statement.word(1).startswith("@"):
            self.set_option(words[1:])
        elif verb == "BEGIN" and statement.word(1).startswith("TRAN"):
            begin(state, self.reply)
        elif verb == "COMMIT":
            end_transaction(state, self.reply, "commit")
        elif verb == "ROLLBACK" and len(words) < 3:  # a name would be a savepoint's
            end_transaction(state, self.reply, "rollback")
        elif verb in DDL or statement.created:
            for table in [statement.created] if statement.created else statement.tables:
                if not table.startswith("#"):
                    if state.transaction_depth:
                        state.server.schema_locks[table] = state.connection.id
                elif verb == "DROP":
                    state.temp_tables.discard(table)
                else:
                    state.temp_tables.add(table)

    def set_option(self, words: list[str]) -> None:
        settings = self.state.settings
        if words[0] == "TRANSACTION":
            settings["ISOLATION"] = "_".join(words[3:])
        elif words[-1] in ("ON", "OFF"):
            for name in " ".join(words[:-1]).split(" , "):
                settings[name] = words[-1]
        else:
            settings[words[0]] = "".join(words[1:])
        self.state.connection.used_showplan |= self.state.is_on("SHOWPLAN_XML")
