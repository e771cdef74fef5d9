"""Errors, text and reading files. It knows nothing of agents."""
