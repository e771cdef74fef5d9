"""Reads a formula into sympy, but only one that can be read in a single way.

The usual LaTeX readers guess: they take R for r, gcd(m, n) for 1, and f(x) for f times x. A guess here would
score a wrong answer as right, so all that this small grammar lacks is left to a judge.
"""

import re
from collections import deque
from typing import Any

import sympy  # type: ignore[import-untyped]

from scoring.tasks.math_answer import Tokens

_NUMBER = re.compile(r"(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_NAME = re.compile(r"[a-eh-zA-Z]|\\(?:pi|alpha|beta|theta|lambda|ell)")  # f and g are functions
_BRACKETS = {
    "(": (")", lambda value: value),
    r"\lfloor": (r"\rfloor", sympy.floor),
    r"\lceil": (r"\rceil", sympy.ceiling),
}
_AFTER_A_TERM = ("", "+", "-", ")", "}", "]", r"\rfloor", r"\rceil")


class Unclear(Exception):
    """The formula is outside the grammar, or could mean two things."""


def same_value(first: Tokens, second: Tokens) -> bool:
    """Whether two formulas are exactly equal, whatever their letters stand for."""
    try:
        difference = _Reader(first).whole() - _Reader(second).whole()
    except Unclear:
        return False
    return bool(sympy.expand(difference) == 0 or sympy.simplify(difference) == 0)


class _Reader:
    def __init__(self, tokens: Tokens) -> None:
        self._rest = deque(tokens)
        self._last = ""

    def whole(self) -> Any:
        return self._sum_until("")

    def _sum_until(self, end: str) -> Any:
        total = self._product() if self._next not in ("+", "-") else 0
        while self._next in ("+", "-"):
            total += self._product() if self._take() == "+" else -self._product()
        _require(self._take() == end)
        return total

    def _product(self) -> Any:
        value, has_divided = self._power(), False
        while self._next not in _AFTER_A_TERM:
            if self._accept("/"):
                value, has_divided = value / self._power(), True
            elif self._accept(r"\cdot"):
                value, has_divided = value * self._power(), False
            else:
                last, first = self._last, self._next
                factor = self._power()
                _require(not has_divided)  # 1/2n
                _require(not _NUMBER.fullmatch(first))  # 2 3, or n2
                follows_number = bool(_NUMBER.fullmatch(last))
                _require(not (follows_number and first == r"\frac" and factor.is_Rational))  # 2 and a half
                _require(not (follows_number and "." in last and first == "("))  # 0.1(6) repeats its 6
                _require(not (last.isupper() and first.isupper()))  # the segment AB
                value *= factor
        return value

    def _power(self) -> Any:
        value = self._atom()
        if self._accept("!"):
            value = sympy.factorial(value)
        return value ** self._argument() if self._accept("^") else value

    def _atom(self) -> Any:
        token = self._take()
        if _NUMBER.fullmatch(token):
            return sympy.Rational(token)
        if _NAME.fullmatch(token):
            return self._variable(token)
        if token in _BRACKETS:
            end, function = _BRACKETS[token]
            return function(self._sum_until(end))
        if token == r"\frac":
            return self._argument() / self._argument()
        if token == r"\binom":
            return sympy.binomial(self._argument(), self._argument())
        _require(token == r"\sqrt")
        degree = self._sum_until("]") if self._accept("[") else 2
        return sympy.root(self._argument(), degree)

    def _argument(self) -> Any:
        if self._accept("{"):
            return self._sum_until("}")
        if self._accept("("):
            return self._sum_until(")")
        token = self._take()
        if _NAME.fullmatch(token):
            return sympy.Symbol(token)
        _require(len(token) == 1 and bool(_NUMBER.fullmatch(token)))  # to LaTeX, 2^10 is 2 and then 0
        return sympy.Rational(token)

    def _variable(self, name: str) -> Any:
        if self._accept("_"):
            name += f"_{sympy.srepr(self._argument())}"
        if self._next == "(":
            # n(n+1) and m(n+1) are products, but p(n+1), O(n) and \pi(n) may be functions.
            inside = list(self._rest)[: self._rest.index(")") if ")" in self._rest else 0]
            is_factor = name in (*inside, "k", "m", "n") or (
                name == r"\pi" and not any(map(_NAME.fullmatch, inside))
            )
            _require(is_factor and ("+" in inside or "-" in inside))
        return sympy.Symbol(name)

    @property
    def _next(self) -> str:
        return self._rest[0] if self._rest else ""

    def _take(self) -> str:
        self._last = self._rest.popleft() if self._rest else ""
        return self._last

    def _accept(self, token: str) -> bool:
        return self._next == token and bool(self._take())


def _require(condition: bool) -> None:
    if not condition:
        raise Unclear
