"""Compares two answers part by part: lists, sets, tuples, intervals, equations and inequalities."""

import re
from collections.abc import Collection, Sequence

from scoring.tasks.math_answer import Tokens, is_prose, tokens
from scoring.tasks.math_formula import same_value

_OPENING, _CLOSING = ("(", "[", "{", r"\{"), (")", "]", "}", r"\}")
_MIRRORED = {"=": "=", r"\ne": r"\ne", "<": ">", ">": "<", r"\le": r"\ge", r"\ge": r"\le"}
_SHORT_WORD = re.compile(r"(?<!\\)\b(?:and|or|if|is|in|of|to)\b")


def certainly_equal(gold: str, answer: str) -> bool:
    """Whether two answers are provably equal. False does not mean that they differ."""
    if any(is_prose(each) or _SHORT_WORD.search(each) for each in (gold, answer)):
        return False
    first, second = tokens(gold), tokens(answer)
    if ("=" in first) != ("=" in second):
        first, second = _without_name(first), _without_name(second)
    return _equal(first, second)


def _without_name(answer: Tokens) -> Tokens:
    """n = 5 is 5, and f(x) = 2x is 2x. But a = b is not b, and a + b = 0 is not 0."""
    match answer:
        case (name, "(", variable, ")", "=", *value) if name.isalpha() and variable.isalpha():
            return answer if name in value else tuple(value)
        case (name, "=", *value) if _is_name(name) and not any(map(_is_name, value)):
            return tuple(value)
    return answer


def _is_name(token: str) -> bool:
    return token.isalpha() or token in (r"\alpha", r"\beta", r"\theta", r"\lambda")


def _equal(first: Tokens, second: Tokens) -> bool:
    def in_order(these: Sequence[Tokens], those: Sequence[Tokens]) -> bool:
        pairs = zip(these, those, strict=True)
        return len(these) == len(those) and all(_equal(*pair) for pair in pairs)

    def in_any_order(these: Sequence[Tokens], those: Sequence[Tokens]) -> bool:
        left = list(those)
        for this in these:
            if (match := next((that for that in left if _equal(this, that)), None)) is None:
                return False
            left.remove(match)
        return not left

    if first == second:
        return True
    (brackets, items), (other_brackets, other_items) = _items(first), _items(second)
    if len(items) > 1:
        # A bare list may be in the order that the problem asks for, so only a set's order is free.
        is_set = {brackets, other_brackets} - {""} == {r"\{\}"}
        if is_set and {r"\dots", ".", ":", "|", r"\mid"}.isdisjoint(first):
            return in_any_order(items, other_items)
        return brackets == other_brackets and in_order(items, other_items)
    (sides, signs), (other_sides, other_signs) = _split(first, _MIRRORED), _split(second, _MIRRORED)
    if signs:
        mirrored = [_MIRRORED[sign] for sign in reversed(other_signs)]
        return (signs == other_signs and in_order(sides, other_sides)) or (
            signs == mirrored and in_order(sides, other_sides[::-1])
        )
    return same_value(first, second)


def _items(answer: Tokens) -> tuple[str, list[Tokens]]:
    """The brackets around a list, if it has any, and its items."""
    items, _ = _split(answer, [","])
    if len(items) == 1 and answer and answer[0] in _OPENING and answer[-1] in _CLOSING:
        return answer[0] + answer[-1], _split(answer[1:-1], [","])[0]
    return "", items


def _split(answer: Tokens, separators: Collection[str]) -> tuple[list[Tokens], list[str]]:
    """The parts between the separators that are outside all brackets, and those separators."""
    parts: list[Tokens] = [()]
    found, depth = [], 0
    for token in answer:
        if (depth := depth + (token in _OPENING) - (token in _CLOSING)) < 0:
            return [answer], []
        if token in separators and not depth:
            parts.append(())
            found.append(token)
        else:
            parts[-1] += (token,)
    return parts, found
