"""Styles. A style is a manager's system prompt and tools, built on `Team`. `table.py` lists them."""
