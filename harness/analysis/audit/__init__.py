"""What was granted against what was used, the least grant that would have done, and the proof of it."""
