"""The forms in which a secret may come back from a server or a program, so that each can be masked."""

import html
import json
from urllib.parse import quote, unquote


def quoted_forms(secret: str) -> set[str]:
    """As it is, and as a URL, JSON, HTML or a Python exception would spell it."""
    in_json = json.dumps(secret)[1:-1]
    in_urls = (quote(secret, safe, errors="replace") for safe in ("/", ""))
    escaped = in_json, in_json.replace("/", "\\/"), html.escape(secret), repr(secret)[1:-1]
    return {secret, unquote(secret), *in_urls, *escaped}
