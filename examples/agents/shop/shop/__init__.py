"""A tiny shop, with one bug."""
