"""Ordinary client programs. Each takes a connection string and knows nothing of CostFence."""

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import arrow_odbc
import pyarrow
import pytest
from mcp import Client, StdioServerParameters, stdio_client
from mcp.types import TextContent

from tests.clients.drivers import ROOT

NODE = ROOT / "tests/programs/node"
MCP_SERVER = ROOT / "examples/mcp_server.py"


def output(command: Sequence[str | Path], given: str) -> str:
    result = subprocess.run(command, input=given, capture_output=True, encoding="utf-8", timeout=30)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def isql(string: str, statements: Sequence[str], *flags: str) -> str:
    return output(["isql", "-k", string, "-v", "-b", "-d,", *flags], "\n".join([*statements, ""]))


def node(string: str, *statements: tuple[str, Sequence[object]]) -> Any:
    """For each statement and its values: its rows, columns and count, or else its errors."""
    if not (NODE / "node_modules/odbc/lib/bindings").exists():
        pytest.skip("node's odbc is not built: scripts/setup --tests does that, with node 18 or up")
    return json.loads(output(["node", NODE / "query.js", string], json.dumps(statements)))


def arrow_read(string: str, sql: str, *values: str) -> pyarrow.Table:
    connection = arrow_odbc.connect(string)
    reader = connection.read_arrow_batches(sql, batch_size=3, parameters=values, max_text_size=200)
    return pyarrow.Table.from_batches(reader, reader.schema)


def arrow_insert(string: str, table: str, rows: pyarrow.Table) -> None:
    arrow_odbc.connect(string).insert_into_table(rows.to_reader(), table, chunk_size=3)


def mcp_query(string: str, *statements: str) -> list[tuple[bool, str]]:
    """Whether each call of the example's tool failed, and the text that the model would read."""
    server = StdioServerParameters(
        command=sys.executable,
        args=[str(MCP_SERVER)],
        env={**os.environ, "ODBC_CONNECTION_STRING": string},
    )

    async def converse() -> list[tuple[bool, str]]:
        replies = []
        assert sys.__stderr__  # pytest's replacement for stderr may have no descriptor to inherit
        async with Client(stdio_client(server, errlog=sys.__stderr__)) as client:
            (tool,) = (await client.list_tools()).tools
            for sql in statements:
                result = await client.call_tool(tool.name, {"sql": sql})
                (content,) = result.content
                assert isinstance(content, TextContent)
                replies.append((result.is_error, content.text))
        return replies

    return asyncio.run(converse())
