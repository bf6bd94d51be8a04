"""What a test tells the server to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Shape = Literal["seek", "scan", "aggregate", "cross_join", "top", "top_filtered", "none"]
Fault = Literal["cut", "garbled", "missing", "drop"]


@dataclass(frozen=True)
class Error:
    number: int
    message: str
    severity: int = 16


@dataclass(frozen=True)
class Rule:
    """How to answer the statements in which `pattern` is found, ignoring case."""

    pattern: str
    database: str | None = None
    login: str | None = None
    setting: str | None = None  # such as "ANSI_NULLS OFF"
    times: int | None = None  # the rule lapses after this many matches

    error: Error | None = None  # a compile error: no part of the batch is planned or run

    # In showplan mode.
    cost: float | None = None
    shape: Shape | None = None  # "scan" if a cost is given, else "seek"; "none" has no QueryPlan
    table: str | None = None  # by default, the first that the statement names
    schema: str = "dbo"
    key: str | None = None  # the column that a seek compares for equality
    full_cost: float = 1000  # of the scan under a "top" shape, were it read to its end
    plan_xml: str | None = None  # the whole batch's reply
    plan_error: Error | None = None
    plan_delay: float = 0
    plan_fault: Fault | None = None

    # Otherwise.
    columns: Sequence[str] = ()  # each "name type"
    rows: Sequence[Sequence[object]] = ()
    row_count: int = 1  # of a write
    outputs: Sequence[object] = ()  # of a procedure's output parameters
    return_status: int = 0
    message: str | None = None  # as PRINT would send it
    run_error: Error | None = None
    delay: float = 0  # before the first row
    stall: float = 0  # after the last row
    hold_back: int = 0  # the rows' last bytes, which are sent only after a cancel
    endless: bool = False  # repeat the rows until cancelled
    drop: bool = False  # close the connection instead of answering


@dataclass(frozen=True)
class Options:
    """Behaviour of the whole server."""

    latency: float = 0  # seconds added to each round trip
    recording: bool = True  # benchmarks turn the list of events off
    max_connections: int | None = None  # further logins are refused
    password: str | None = None  # if set, any other is refused
    showplan_permission: bool = True
    showplan_off_must_be_alone: bool = True  # as documented; the doctor has to notice otherwise

    # Where it is not known what SQL Server does, both outcomes can be had.
    parse_time_sets_escape_showplan: bool = True
    transaction_suppresses_showplan: bool = False
    cancel_always_rolls_back: bool = False
