"""`confine`: sandboxed tools for the agents of a framework, which run in the user's own process."""
