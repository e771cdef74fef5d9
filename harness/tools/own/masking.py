"""Keeps the secrets in the host's environment out of what host tools say, which models and records get."""

import json
import os
import re
from collections.abc import Callable, Collection

_SECRET_NAME = re.compile(r"(^|_)(\w*KEY|TOKEN|SECRET|PASS(WORD|WD)?|PGPASSWORD|CREDENTIALS?|PAT)(_|$)", re.I)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")
_MIN_LENGTH = 8
"""A shorter value, such as `UTC` or `true`, is too likely to be ordinary text."""


def masker(named: Collection[str]) -> Callable[[str], str]:
    """Gives a function that writes `$NAME` for each secret value.

    Those are the values of the `named` variables and of those called like keys, and the passwords in URLs.
    """
    secrets: dict[str, str] = {}
    for name, value in os.environ.items():
        is_secret = name in named or _SECRET_NAME.search(name)
        for secret in (*_URL_PASSWORD.findall(value), *([value.strip()] if is_secret else [])):
            if len(secret) >= _MIN_LENGTH:
                # As it is, and as it would be quoted in JSON or in an exception.
                secrets |= dict.fromkeys((secret, json.dumps(secret)[1:-1], repr(secret)[1:-1]), f"${name}")
    if not secrets:
        return str
    pattern = re.compile("|".join(map(re.escape, sorted(secrets, key=len, reverse=True))))
    return lambda text: pattern.sub(lambda match: secrets[match[0]], text)
