"""Finds the data files that belong to the tests, such as golden files, and not to the product."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from sandbox import tree
from sandbox.grant import topmost
from sandbox.paths import ancestors, child, folders_of, parent, within
from sandbox.tools import Touches

CODE = (
    *(".py", ".pyi", ".pyx", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".vue", ".rb", ".php", ".pl"),
    *(".pm", ".c", ".h", ".cc", ".cpp", ".hpp", ".rs", ".go", ".java", ".kt", ".scala", ".cs", ".swift"),
    *(".lua", ".sh"),
)
_DATA = (
    *(".txt", ".out", ".in", ".log", ".json", ".jsonl", ".csv", ".tsv", ".yaml", ".yml", ".xml", ".html"),
    *(".md", ".svg", ".png", ".jpg", ".pdf", ".bin", ".dat", ".npy", ".npz", ".pkl", ".parquet", ".gz"),
    *(".output", ".stdout", ".stderr", ".err", ".result", ".ref", ".exp", ".gold", ".good", ".ok", ".ans"),
)
_NAMED_AS_A_RESULT = re.compile(r"(?<![a-z])(expected|goldens?)(?![a-z])", re.IGNORECASE)
_MAY_BE_A_RESULT = re.compile(r"(?<![a-z])(approved|snapshots?)(?![a-z])", re.IGNORECASE)
"""Words that suggest a test's result, but that products use too."""
_FOLDER_OF_INPUTS = re.compile(r"(^|/)(test[-_]?(data|files|cases)|_*fixtures?_*|cassettes)/", re.IGNORECASE)
_KEPT_UP_TO_DATE = re.compile(r"(readme|change|history|news|version|requirements)[^/]*", re.IGNORECASE)
"""Files that a test reads only to check that they are up to date."""
_COMPARISON = re.compile(r"\b(?:diff|cmp)\s[^\n;&|]*")
_READ_TO_COMPARE = re.compile(
    r"(?:with open\(.{0,200}:\s+.{0,200})?(?:==|Equal\(.{0,200}?,|\b(?:expected|golden|want)\w* =)"
    r".{0,200}\bread.*"
)
"""Matches code like `assert out == open("a.sql").read()`, with any `with` statement that opened the file."""
_STARTS_A_PROGRAM = {"subprocess", "child_process", "runpy"}


@dataclass(frozen=True)
class ExpectedFiles:
    workspace: Path
    paths: Collection[str]
    touches: Touches
    """What the check's first run touched."""
    check: str
    task: str
    protects: Callable[[str], bool]
    tests_loaded: bool = True
    """False if the tests failed to load. The first run then does not show which code and data they use."""

    def find(self) -> list[str]:
        return sorted(path for path in self.paths if self._is_for_tests(path) and not self.protects(path))

    def _is_for_tests(self, path: str) -> bool:
        name = os.path.basename(path)
        if path.endswith(CODE) or path in self._written:
            return "testdata" in path.split("/")
        if name in self._source_words and path in self._read and not _NAMED_AS_A_RESULT.search(name):
            return False  # the code under test opens it by name
        if _NAMED_AS_A_RESULT.search(path):
            return True
        if name in self._task_words or _KEPT_UP_TO_DATE.fullmatch(path):
            return False
        if _FOLDER_OF_INPUTS.search(path) or name in self._compared:
            return True
        if _MAY_BE_A_RESULT.search(path) and path in self._read and not self._is_in_a_package(path):
            return True
        return path.endswith(_DATA) and self._only_tests_name(path) and not self._is_in_a_package(path)

    def _only_tests_name(self, path: str) -> bool:
        """Whether tests name the file or its folder, and the code under test does not."""
        *folders, name = path.split("/")
        if name in self._source_words:
            return False
        if any(words.issuperset([*folders, name]) for words in self._words_of_tests):
            return True
        if self.tests_loaded and not (path in self._read or parent(path) in self._folders_read):
            return False
        names = {name, *folders} - self._source_words
        return any(not words.isdisjoint(names) for words in self._words_of_tests)

    def _is_in_a_package(self, path: str) -> bool:
        return within(path, self._packages)

    @cached_property
    def _packages(self) -> set[str]:
        return {parent(path) for path in self.paths if path.endswith("/__init__.py")}

    @cached_property
    def _read(self) -> set[str]:
        return {path for path in self.touches.read if path in self.paths}

    @cached_property
    def _folders_read(self) -> set[str]:
        """The folders with data that was read. A failing test may stop before it has read the rest."""
        return {parent(path) for path in self._read if path.endswith(_DATA)} - {"."}

    @cached_property
    def _written(self) -> set[str]:
        return set(self.touches.written)

    @cached_property
    def _source(self) -> list[str]:
        return [path for path in self._read if path.endswith(CODE) and not self.protects(path)]

    @cached_property
    def _task_words(self) -> set[str]:
        return _words(self.task)

    @cached_property
    def _source_words(self) -> set[str]:
        return {word for path in self._source for word in _quoted_words(tree.text(self.workspace, path))}

    @cached_property
    def _words_of_tests(self) -> list[set[str]]:
        return [_quoted_words(text) for text in self._texts_of_tests]

    @cached_property
    def _texts_of_tests(self) -> list[str]:
        """The text of each test that runs some of the code. One that runs none tests the data itself."""
        modules = {part for path in self._source for part in os.path.splitext(path)[0].split("/")}
        text = cache(lambda path: tree.text(self.workspace, path))
        found = []
        for test in (path for path in self._read if path.endswith(CODE) and self.protects(path)):
            helpers = (child(folder, "conftest.py") for folder in ancestors(test))
            identifiers = set(re.findall(r"\w+", " ".join(map(text, (test, *helpers)))))
            if not (self.tests_loaded and identifiers.isdisjoint(modules | _STARTS_A_PROGRAM)):
                found.append(text(test))
        return found

    @cached_property
    def _compared(self) -> set[str]:
        """What the check, or its script or Makefile, gives to diff or cmp, and what a test compares with."""
        scripts = (
            path for path in self._read if self.protects(path) and path.lower().endswith((".sh", "makefile"))
        )
        texts = (self.check, *(tree.text(self.workspace, path) for path in scripts))
        commands = (command for text in texts for command in _COMPARISON.findall(text))
        statements = (found for text in self._texts_of_tests for found in _READ_TO_COMPARE.findall(text))
        return _words(" ".join(commands)) | _quoted_words(" ".join(statements))


def as_folders(chosen: Collection[str], paths: Iterable[str]) -> list[str]:
    """Shortens a list of files, by naming a folder if all of its files are chosen."""
    mixed = {".", *folders_of(path for path in paths if path not in chosen)} if chosen else ()
    return topmost(path if parent(path) in mixed else parent(path) for path in chosen)


def _words(text: str) -> set[str]:
    return {word.rstrip(".") for word in re.findall(r"[\w.-]+", text)}


def _quoted_words(code: str) -> set[str]:
    """The parts of each string that could be a path. Comments and prose do not open files."""
    return _words(" ".join(re.findall(r"""(?<=["'`])[^"'`\s]+(?=["'`])""", code)))
