"""Writes a policy in the terms of another tool, and lists what that tool cannot enforce."""
