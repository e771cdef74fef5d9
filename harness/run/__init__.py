"""Plans a run's trials, and plays them: here, on a cluster, again from a record, or for an outside manager."""
