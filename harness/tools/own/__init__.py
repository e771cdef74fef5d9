"""The tools that the user defines: named commands, Python functions and MCP servers."""
