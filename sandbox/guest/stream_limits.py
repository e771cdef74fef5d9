"""The limits on connections that the guest's `relay` and the host's proxy both keep to."""

WINDOW = 256 << 10
"""The most bytes of one connection that a side sends before the other acknowledges them."""
CHUNK = 64 << 10
"""The most bytes in one message."""
MAX_STREAMS = 256
"""The most connections at a time. More wait their turn."""
