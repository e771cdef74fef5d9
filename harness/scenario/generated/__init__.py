"""Hard scenarios that are generated from a seed."""
