"""Parses flags of the form `name=value,name=value`."""

import math
from collections.abc import Sequence

from harness.base.errors import InputError


def numbers(flag: str, texts: Sequence[str] | None, example: str) -> dict[str, float]:
    pairs = {}
    for pair in (pair for text in texts or () for pair in text.strip().removesuffix(",").split(",")):
        name, equals, number = (part.strip().lower() for part in pair.partition("="))
        if not equals:
            raise InputError(f"{flag}: expected name=number, as in {example}=1, and got '{pair}'.")
        if name in pairs:
            raise InputError(f"{flag}: {name} is given twice.")
        try:
            pairs[name] = float(number)
        except ValueError:
            pairs[name] = math.nan
        if not math.isfinite(pairs[name]):
            raise InputError(f"{flag}: '{number}' is not a number.")
    return pairs


def words(flag: str, texts: Sequence[str] | None) -> dict[str, str]:
    pairs = [pair.partition("=") for text in texts or () for pair in text.split(",") if pair.strip()]
    if wrong := [name for name, equals, _ in pairs if not equals]:
        raise InputError(f"{flag}: expected name=value, and got '{wrong[0]}'.")
    return {name.strip(): value.strip() for name, _, value in pairs}
