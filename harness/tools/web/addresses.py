"""Which URLs `visit` may go to. Nothing here reaches the network."""

from yarl import URL

from harness.tools.web.results import Failed
from sandbox.addresses import is_well_formed

MAX_URL = 8000


def parse(text: str, base: URL | None = None) -> URL:
    """Validates a URL. The client gets this same object, so no second parser can find another host in it."""
    if len(text) > MAX_URL:
        raise Failed(f"the address is longer than {MAX_URL:,} characters")
    try:
        url = base.join(URL(text)) if base else URL(text.strip())
        host, port = url.raw_host, url.port
        str(url).encode()
    except (ValueError, IndexError):
        raise Failed("that is not a valid URL") from None
    if url.scheme not in ("http", "https") or not host or not port:
        raise Failed("only addresses that start with http:// or https:// can be visited")
    if "@" in url.raw_authority:
        raise Failed("an address cannot hold a user or a password")
    if not is_well_formed(host):
        raise Failed("the host is neither a name nor an IP address in its usual form")
    return url.with_fragment(None)
