"""What a repository adds to Darner: hooks, gates and MCP tools. All of it is read from a trusted commit."""
