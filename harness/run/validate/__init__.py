"""Whether a scenario is sound: what can be read off its files, and what can be proved by running it."""
