"""Scenarios that are sets of samples, with their own tools and scores. Start with `base.py`."""
