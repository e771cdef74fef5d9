"""Serves a trial over the Model Context Protocol, for `harness mcp`."""
