"""Runs in each Python that a check starts, and reports what pytest, unittest and doctest do there.

It loads before the project's code, on Python 3.8 or later. It imports as little as it can, since a module
that it loaded would take the place of a project's own module of that name.
"""

import os
import sys


def _load(name: str) -> None:
    """Under a name in angle brackets, which keeps it out of the project's figure for coverage."""
    module = sys.modules[f"{__name__}.{name}"] = type(sys)(f"{__name__}.{name}")
    module.__package__ = __name__
    with open(os.path.join(os.path.dirname(__file__), f"{name}.py"), "rb") as file:
        exec(compile(file.read(), f"<{module.__name__}>", "exec"), vars(module))


def install() -> None:
    if "HARNESS_REPORTS" in os.environ and f"{__name__}.hooks" not in sys.modules:
        for name in ("log", "watch_doctest", "watch_pytest", "watch_unittest", "hooks"):
            _load(name)
        sys.modules[f"{__name__}.hooks"].install()
