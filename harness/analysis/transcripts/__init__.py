"""Audits Claude Code's own transcripts and definitions of subagents, with no sandbox, key or run."""
