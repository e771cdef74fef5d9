"""Chooses the files that are protected by default: tests, their settings, and what the check names."""

import os
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from sandbox import tree
from sandbox.paths import WORKSPACE, folders_of

_TESTS = ("tests", "test", "__tests__", "test_*.py", "tests.py", "*_test.*", "*.test.*", "*.spec.*")
_PYTEST_CONFIGS = (
    *("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
    *("tox.ini", "setup.cfg", "pyproject.toml"),
)
_OTHER_CONFIGS = (
    *("conftest.py", "noxfile.py", "Makefile", "GNUmakefile", "makefile"),
    *("package.json", "jest.config.*", "vitest.config.*", ".mocharc.*", ".npmrc", ".cargo", ".rspec"),
    *(".coveragerc", "mypy.ini", ".mypy.ini", ".flake8", "ruff.toml", ".ruff.toml"),
)
_SNAPSHOTS = ("__snapshots__", "*.snap", "*.ambr")
TESTS_AND_CONFIGS = (*_TESTS, *_SNAPSHOTS, *_PYTEST_CONFIGS, *_OTHER_CONFIGS)
# Python or Node would load these in place of the test runner, or before it.
_LOADED_FIRST = (
    *("/pytest", "/pytest.py", "/_pytest", "/pluggy*", "/unittest", "/unittest.py"),
    *("sitecustomize*", "usercustomize*", "*.pth", "*.pyc", "*.dist-info", "*.egg-info", "node_modules"),
)
USUAL = (*TESTS_AND_CONFIGS, *_LOADED_FIRST)

_RUNNERS = {"pytest", "py.test", "unittest", "nose2", "jest", "vitest", "mocha", "rspec", "bats", "--test"}
_RUNS_SOURCE = {"--doctest-modules", "--findRelatedTests", "related"}
"""With one of these, what a runner is given may be the code under test."""
_NAMES_NO_TEST = {"--cov", "--ignore", "--source", "-k"}
_ANALYSERS = {"mypy", "pyright", "ruff", "flake8", "pylint", "black", "eslint", "tsc", "shellcheck", "grep"}
_LIKE_A_TEST = re.compile(
    r"(?<![a-z])((run|self|unit|smoke)?test|(checks?|checker|verify|specs?|e2e|expected|golden)(?![a-z]))|\.sh$",
    re.IGNORECASE,
)
_SEPARATORS = ";&|()<>\n"


def named_by(check: str, files: Collection[str]) -> dict[str, bool]:
    """The files and folders that the check names, each with whether it is clearly a test."""
    folders = folders_of(files) - {"."}
    named: dict[str, bool] = {}
    for here, words in _commands(check):
        programs = [os.path.basename(word) for word in words]
        runner = next((index for index, name in enumerate(programs) if name in _RUNNERS), len(words))
        only_analyses = runner == len(words) and not _ANALYSERS.isdisjoint(programs)
        for index, (before, word) in enumerate(zip(["", *words], words, strict=False)):
            if before in _NAMES_NO_TEST:
                continue
            is_run = index > runner and _RUNS_SOURCE.isdisjoint(words)
            is_module = "unittest" in words[:index] or (before in ("-m", "import", "from") and index < runner)
            for path in _paths(word, here, files, is_module):
                is_like_one = is_named_like_a_test(path) and not only_analyses
                if path in files:
                    named[path] = named.get(path, False) or is_run or is_like_one
                elif path in folders and is_like_one:  # any other may hold the source too
                    named[path] = True
    return named


def is_named_like_a_test(path: str) -> bool:
    return bool(_LIKE_A_TEST.search(path))


def collected_by_pytest(workspace: Path) -> list[str]:
    """The project's own patterns for the names of its tests."""
    texts = (tree.text(workspace, name) for name in _PYTEST_CONFIGS)
    settings = re.findall(
        r"^python_files *=(.*(?:\n[ \t]+.*)*)", "\n".join(texts).replace("\r\n", "\n"), re.MULTILINE
    )
    return [pattern for pattern in re.findall(r"[\w*?.-]+\.py\b", " ".join(settings)) if pattern != "*.py"]


def _commands(script: str, here: str = WORKSPACE) -> Iterator[tuple[str, Sequence[str]]]:
    """Each simple command's folder and words, as far as they are known without running it."""
    lexer = shlex.shlex(script.replace("\\\n", " "), posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split = " \t", True
    try:
        tokens = list(lexer)
    except ValueError:  # a quote that is never closed, as in a here-document
        tokens = script.split()
    words: list[str] = []
    for token in (*tokens, ";"):
        if words and words[-1] in ("-c", "-ec", "-lc") and " " in token:
            yield from _commands(token, here)
        elif token.strip(_SEPARATORS):
            words += token.split("=", 1) if token.startswith("--") else [token]
        elif words:
            if words[0] == "cd":
                here = os.path.join(here, words[-1])
            else:
                yield here, words
            words = []


def _paths(word: str, here: str, files: Collection[str], is_module: bool) -> Iterator[str]:
    """What a word may stand for: `a.py::test_b` and `a_spec.rb:7` for a file, and `a.B.test_c` for a.py."""
    names, parts = [word.partition(":")[0]], word.split(".")
    if is_module:
        names += ["/".join(parts[:length]) + ".py" for length in range(1, len(parts) + 1)]
    for name in filter(None, names):
        yield (path := os.path.relpath(os.path.join(here, name), WORKSPACE))
        if "*" in name:
            depth = path.count("/")
            yield from (f for f in files if fnmatchcase(f, path) and ("**" in name or f.count("/") == depth))
