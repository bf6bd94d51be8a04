"""A scripted stand-in for SQL Server. README.md says how to use it."""

from .control import StandIn
from .script import Error, Rule

__all__ = ["Error", "Rule", "StandIn"]
