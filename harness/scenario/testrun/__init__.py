"""Grades a check on the user's own work by the tests that it ran, and not by its exit code alone."""
