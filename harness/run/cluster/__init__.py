"""Trials on the workers of a Dask cluster. Nothing imports this unless a cluster is named."""
