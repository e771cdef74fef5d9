"""The HTML report: one file for a single trial, or for a study of many."""
