"""An MCP server: it replays migrations/*.sql into SQLite, and says what a table looks like after all of them.

It needs the official SDK where Darner runs: pip install "mcp<2".
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from mcp.server.fastmcp import FastMCP

server = FastMCP("database")


@server.tool()
def describe_table(table: str) -> str:
    """The columns of a database table, as they are after every migration."""
    with closing(sqlite3.connect(":memory:")) as database:
        for migration in sorted(Path("migrations").glob("*.sql")):
            database.executescript(migration.read_text())
        columns = database.execute("select name, type from pragma_table_info(?)", [table]).fetchall()
    if not columns:
        raise ValueError(f"There is no table {table}.")
    return "\n".join(f"{name} {kind}" for name, kind in columns)


server.run()
