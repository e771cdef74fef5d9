"""A manager that the harness does not run: a Python program, or an MCP client."""
