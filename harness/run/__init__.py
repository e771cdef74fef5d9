"""Plans a run's trials, and plays them: here, on a cluster, from a record, or for an outside manager."""
