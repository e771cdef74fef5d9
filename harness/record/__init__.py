"""A trial's append-only record: its events, how they are written and read, and what is computed from them."""
