"""Validates and reads `api_key_env`, the variable that holds a model's or a search provider's key."""

import os
import re
from typing import Annotated

from pydantic import AfterValidator

from harness.base.errors import InputError


def _is_variable_name(name: str) -> str:
    # Capitals only, since keys such as gsk_a1B2 would pass for a name otherwise.
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError(
            "expected the name of an environment variable, in capitals and with no '$', "
            "as in MY_API_KEY. The key itself goes in that variable."
        )
    return name


KeyVariable = Annotated[str, AfterValidator(_is_variable_name)]


def key_in(variable: str, owner: str) -> str:
    if not (key := os.environ.get(variable, "").strip()):
        state = "empty" if variable in os.environ else "not set"
        raise InputError(f"{owner}: its key should be in {variable}, which is {state}.")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{owner}: {variable} holds characters that no key has. Set it again.")
    return key
