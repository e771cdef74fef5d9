"""Aggr@k and the baselines: several attempts made into one answer, or one attempt that is revised."""
