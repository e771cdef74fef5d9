"""`make bench`: each figure of docs/reference/performance.md, measured beside its baseline."""
