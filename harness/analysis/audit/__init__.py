"""Compares what was granted with what was used, finds the minimal grants, and verifies them by replay."""
