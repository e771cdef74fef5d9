"""Runs the user's own agent in place of our loop: Claude Code, Codex, or any command."""
