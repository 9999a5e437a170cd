"""The MCP face: typed tools that call the same methods as the CLI."""
