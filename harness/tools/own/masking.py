"""Keeps the user's secrets out of what host tools say, which models and records get."""

import os
import re
from collections.abc import Callable, Collection, Mapping

from sandbox.quoting import quoted_forms

_WORDS = "KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?"
_SECRET_NAME = re.compile(rf"({_WORDS}|(^|_)(PASS|PAT|DSN))(_|$)|_(PWD|AUTH)$", re.I)
_INSIDE = re.compile(
    rf"://[^/:@\s]*:([^/\s]+)@|(?:{_WORDS})=([^&;\s]+)|--[\w-]*(?:{_WORDS}) ([^-\s]\S*)", re.I
)
"""A secret in a URL, a connection string or a command line."""
_MIN_LENGTH = 8
"""A shorter value, such as `UTC` or `true`, is too likely to be ordinary text."""


def masker(named: Collection[str], commands: Mapping[str, str]) -> Callable[[str], str]:
    """Gives a function that writes `$NAME` for each secret value.

    Those are the values of the `named` variables and of those called like keys, and the secrets inside any
    variable or any of the servers' `commands`.
    """
    found = [
        (name, "".join(groups))
        for name, text in (*commands.items(), *os.environ.items())
        for groups in _INSIDE.findall(text)
    ]
    whole = (name for name in os.environ if name in named or _SECRET_NAME.search(name))
    found += [(name, os.environ[name].strip()) for name in whole]
    labels = {
        form: f"${name}" for name, text in found for form in quoted_forms(text) if len(text) >= _MIN_LENGTH
    }
    if not labels:
        return str
    pattern = re.compile("|".join(map(re.escape, sorted(labels, key=len, reverse=True))))
    return lambda text: pattern.sub(lambda match: labels[match[0]], text)
