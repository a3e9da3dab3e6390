"""Practice rounds as MCP tools: a thin door onto the services."""
