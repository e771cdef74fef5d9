"""Measures the labels of a picture, which is laid out before the reader's font is known."""

from itertools import accumulate

HEIGHT = 14
_WIDTHS = dict.fromkeys("fijlrt.,:;'|!()[]/- ", 4.9) | dict.fromkeys("mwMW@%#", 11.6)


def width(text: str) -> float:
    """In pixels, at the 11.5px of a picture's text. It errs on the wide side."""
    return sum(map(_width_of, text))


def fitted(text: str, room: float) -> str:
    """The text, or as much of it as fits before an ellipsis. Empty if not one letter does."""
    if width(text) <= room:
        return text
    letters = sum(total <= room - width("…") for total in accumulate(map(_width_of, text)))
    return f"{text[:letters]}…" if letters else ""


def _width_of(letter: str) -> float:
    return _WIDTHS.get(letter) or (12 if ord(letter) > 0x52F else 9.1 if letter.isupper() else 7.4)
