"""Gives a manager what `harness learn` drew from earlier runs."""
