"""Measures whether a policy drawn from five runs holds on other bugs. See docs/reference/transfer.md."""
