"""A scripted stand-in for SQL Server. README.md says how to use it."""

from .control import StandIn
from .record import Connection, Event, Record
from .script import Error, Options, Rule

__all__ = ["Connection", "Error", "Event", "Options", "Record", "Rule", "StandIn"]
