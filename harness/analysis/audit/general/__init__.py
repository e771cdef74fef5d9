"""Draws a policy for tasks like the audited ones: a few roles, on folders and patterns."""
