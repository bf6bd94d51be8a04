"""An agent's SQL tool, as an MCP server on stdio. Needs `pip install mcp pyodbc`.

    ODBC_CONNECTION_STRING='DSN=analytics;UID=agent;PWD=...' python examples/mcp_server.py

Nothing here knows of CostFence: the DSN's driver does the guarding. The tool's part is to hand
the database's error to the model, whole, since a refusal says how to rewrite the query.
"""

import json
import os
import sys
from contextlib import closing

import pyodbc
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

MAX_ROWS = 100

server = MCPServer("sql")


@server.tool(structured_output=False)
def query(sql: str) -> str:
    """Runs one SQL query and returns its first rows as JSON. Nothing is committed.

    If the query is refused, the error gives the cause and a fix: rewrite it and try again.
    """
    try:
        # Closing rolls back. That is no security boundary: give the login read-only permissions.
        with closing(pyodbc.connect(os.environ["ODBC_CONNECTION_STRING"])) as connection:
            cursor = connection.execute(sql)
            if cursor.description is None:
                raise ToolError("The statement returned no result set, and was not committed.")
            columns = [column[0] for column in cursor.description]
            rows = [list(row) for row in cursor.fetchmany(MAX_ROWS + 1)]
    except pyodbc.Error as error:
        # The SDK shows the model a ToolError's text, and hides that of any other exception.
        raise ToolError(error.args[-1]) from error
    result = {"columns": columns, "rows": rows[:MAX_ROWS], "more_rows": len(rows) > MAX_ROWS}
    return json.dumps(result, default=str, ensure_ascii=False)


if __name__ == "__main__":
    if not os.environ.get("ODBC_CONNECTION_STRING"):
        sys.exit("Set ODBC_CONNECTION_STRING, for example to DSN=analytics;UID=agent;PWD=...")
    server.run()
