"""A task on the user's own folder: a scenario made from flags, and a patch at the end."""
