"""Remote procedure calls: how drivers send parameters, prepared statements and catalog calls."""

import itertools
import re
import struct
from dataclasses import dataclass

from .answers import undeclared_parameters
from .batch import NO_RULE, Batch
from .parameters import read_type
from .reply import DONE_IN_PROC, DONE_PROC, FAILED, Reply
from .script import Error, Rule
from .state import SqlError, State
from .wire import Reader, from_utf16

NUMBERED = {
    10: "sp_executesql",
    11: "sp_prepare",
    12: "sp_execute",
    13: "sp_prepexec",
    14: "sp_prepexecrpc",
    15: "sp_unprepare",
}
SEPARATOR = 0xFF


@dataclass(frozen=True)
class Argument:
    name: str
    is_output: bool
    value: object


def read_call(reader: Reader) -> tuple[str, list[Argument]]:
    length = reader.number(2)
    if length == 0xFFFF:
        number = reader.number(2)
        if number not in NUMBERED:
            raise ValueError(f"system procedure {number} (a server cursor) is not supported")
        name = NUMBERED[number]
    else:
        name = from_utf16(reader.take(2 * length))
    reader.take(2)
    arguments = []
    while reader.peek() not in (None, SEPARATOR):
        arguments.append(Argument(reader.name(), bool(reader.number(1) & 1), read_type(reader)()))
    reader.take(reader.peek() == SEPARATOR)
    return name, arguments


def exec_statement(procedure: str, count: int) -> str:
    return f"EXEC {procedure} " + ", ".join(f"@P{n + 1}" for n in range(count))


class Procedures:
    def __init__(self, state: State) -> None:
        self.state = state
        self._prepared: dict[object, str] = {}
        self._handles = itertools.count(1)

    def answer(self, reader: Reader, reply: Reply) -> None:
        while reader.peek() is not None:
            name, arguments = read_call(reader)
            self.state.note("rpc", name, [argument.value for argument in arguments])
            reply.done_token = DONE_IN_PROC
            status = 0
            try:
                self.call(name, arguments, reply)
            except SqlError as failure:
                reply.message(failure.error)
                status = FAILED
            reply.done_token = DONE_PROC
            reply.done(status, "EXEC")

    def call(self, name: str, arguments: list[Argument], reply: Reply) -> None:
        values = [argument.value for argument in arguments]
        sql, first, handle = None, len(values), None
        match name.lower().rpartition(".")[2].strip("[]"):
            case "sp_executesql":
                sql, first = str(values[0]), 2
            case "sp_prepare":
                Batch(str(values[2]), self.state, reply, {}).describe()
                handle = self.prepare(str(values[2]))
            case "sp_prepexec":
                sql, first = str(values[2]), 3
                handle = self.prepare(sql)
            case "sp_prepexecrpc":
                procedure = re.sub(
                    r"^.*?\bcall\s+|[\s(}].*$", "", str(values[1]), flags=re.I | re.S
                )
                sql, first = exec_statement(procedure, len(values) - 2), 2
                handle = self.prepare(sql)
            case "sp_execute":
                if values[0] not in self._prepared:
                    message = f"Could not find prepared statement with handle {values[0]}."
                    raise SqlError(Error(8179, message))
                sql, first = self._prepared[values[0]], 1
            case "sp_unprepare":
                self._prepared.pop(values[0], None)
            case "sp_describe_undeclared_parameters":
                columns, rows = undeclared_parameters(str(values[0]))
                reply.columns(columns)
                reply.rows(rows)
                reply.done(verb="SELECT", count=len(rows))
            case _:
                sql, first = exec_statement(name, len(values)), 0
        rule = NO_RULE if sql is None else self.execute(sql, values[first:], reply)
        reply.raw(struct.pack("<Bi", 0x79, rule.return_status))
        if handle:
            reply.output(0, arguments[0].name, handle)
        outputs = iter(rule.outputs)
        for ordinal, argument in enumerate(arguments[first:], first):
            if argument.is_output:
                reply.output(ordinal, argument.name, next(outputs, argument.value))

    def prepare(self, sql: str) -> int:
        handle = next(self._handles)
        self._prepared[handle] = sql
        return handle

    def execute(self, sql: str, values: list[object], reply: Reply) -> Rule:
        state = self.state
        if state.is_on("SHOWPLAN_XML"):  # nothing runs, and no plan comes back
            return NO_RULE
        batch = Batch(sql, state, reply, {f"@P{n}": value for n, value in enumerate(values, 1)})
        settings, temp_tables = state.settings.copy(), state.temp_tables.copy()
        try:
            steps = batch.compile()
            for statement, rule in steps:
                batch.run(statement, rule)
        finally:  # what a procedure sets or makes ends with it
            state.settings = settings
            state.temp_tables &= temp_tables
        return steps[-1][1] if steps else NO_RULE
