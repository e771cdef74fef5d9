"""The rules about imports that import-linter cannot state, as it can only forbid modules by name."""

import ast
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def imported_by(files):
    """The top-level packages, with imports inside functions counted."""
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return {name.partition(".")[0] for name in names}


def test_the_guest_needs_only_the_standard_library_and_its_bundled_parsers():
    guest = ROOT / "sandbox/guest"
    core = [file for file in guest.glob("*.py") if file.name != "charsets.py"]
    assert imported_by(core) - sys.stdlib_module_names == set()


def test_scoring_imports_nothing_that_does_input_or_output():
    allowed = {
        *("bisect", "collections", "contextlib", "csv", "dataclasses", "datetime", "decimal", "functools"),
        *("itertools", "json", "math"),
        *("posixpath", "re", "statistics", "threading", "typing", "unicodedata", "dateparser", "sympy"),
    }
    assert imported_by((ROOT / "scoring").rglob("*.py")) - allowed == {"scoring"}
