"""Flags of the form `name=number,name=number`."""

import math
from collections.abc import Collection

from harness.base.errors import InputError, did_you_mean


def parse_pairs(flag: str, texts: list[str], names: Collection[str]) -> dict[str, float]:
    pairs = {}
    for pair in (pair for text in texts for pair in text.strip().removesuffix(",").split(",")):
        name, equals, number = (part.strip().lower() for part in pair.partition("="))
        if not equals:
            raise InputError(f"{flag}: expected name=number, as in {next(iter(names))}=1, and got '{pair}'.")
        if name not in names:
            hint = did_you_mean(name, names) or f" The names are: {', '.join(names)}."
            raise InputError(f"{flag}: unknown name '{name}'.{hint}")
        if name in pairs:
            raise InputError(f"{flag}: {name} is given twice.")
        try:
            pairs[name] = float(number)
        except ValueError:
            pairs[name] = math.nan
        if not math.isfinite(pairs[name]):
            raise InputError(f"{flag}: '{number}' is not a number.")
    return pairs
