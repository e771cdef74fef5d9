"""What is computed from finished runs: audits, gates, reports, comparisons, exports and lessons."""
