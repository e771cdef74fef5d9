"""Finds that the tests ran on a copy of the project in the sandbox's image, and not on the workspace."""

import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from harness.scenario.testrun.observe import Observed
from sandbox import tree

_NAME_IN = {
    "setup.py": re.compile(r"""\bsetup\(.*?\bname\s*=\s*["']([\w.-]+)["']""", re.DOTALL),
    "setup.cfg": re.compile(r"^\[metadata\].*?^name\s*=\s*([\w.-]+)", re.DOTALL | re.MULTILINE),
}


def installed_copies(project: Path, observed: Observed, protects: Callable[[str], bool]) -> list[str]:
    """The project's own modules that the tests took from the image, without opening the workspace's."""
    opened = {part.removesuffix(".py") for path in observed.touches.read for part in path.split("/")}
    names = {re.sub(r"[-.]", "_", name).lower() for name in _declared_names(project)}
    # If no file that names the project is left, tests that pass on nothing else may still name it.
    if all(map(protects, observed.touches.read)) and not observed.results.having("failed", "broken"):
        names |= {Path(file).stem.removeprefix("test_").lower() for file in observed.results.test_files}
    return [
        module
        for module in sorted(filter(str.isidentifier, observed.results.from_image - opened))
        if module.lower() in names or _is_under_src(project, module)
    ]


def _declared_names(project: Path) -> list[str]:
    found = (pattern.search(tree.text(project, file)) for file, pattern in _NAME_IN.items())
    names = [each[1] for each in found if each]
    with suppress(tomllib.TOMLDecodeError, KeyError, TypeError):
        table = tomllib.loads(tree.text(project, "pyproject.toml"))
        names.append(str((table.get("project") or table["tool"]["poetry"])["name"]))
    return names


def _is_under_src(project: Path, module: str) -> bool:
    exists = any(tree.mode(project, f"src/{module}{end}") for end in (".py", "/__init__.py"))
    return exists and not tree.mode(project, "src/__init__.py")
