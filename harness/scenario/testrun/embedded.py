"""Finds changes to the doctests and test functions inside a file that agents may change."""

import ast
import doctest
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress

_DOCSTRING_EDGE = re.compile(r"\"\"\"|'''")


def rewritten(before: str, now: str, passed: Collection[str]) -> list[str]:
    """The tests in a file's old text that are not in its new text as they were.

    An example that `passed` may show another result, since a fix can change what the documentation says.
    """
    gone = Counter(_examples(before, passed)) - Counter(_examples(now, passed))
    with suppress(SyntaxError, ValueError, RecursionError):  # it is not Python, or that is the fault to mend
        gone += Counter(_functions(before)) - Counter(_functions(now))
    return [name for name, _ in gone]


def _examples(text: str, passed: Collection[str]) -> Iterator[tuple[str, str]]:
    """Parses the plain text, so that it works on documents and on code with a syntax error."""
    for piece in _DOCSTRING_EDGE.split(text.replace("\r\n", "\n")):
        with suppress(ValueError):
            for example in doctest.DocTestParser().get_examples(piece):
                source = example.source.strip()
                yield f">>> {source}", "" if source in passed else example.want


def _functions(text: str) -> Iterator[tuple[str, str]]:
    for node in ast.walk(ast.parse(text.removeprefix("\ufeff"))):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test"):
            yield node.name, ast.dump(node)
