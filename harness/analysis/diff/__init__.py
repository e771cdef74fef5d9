"""Compares what two versions of a project grant, from their files alone."""
